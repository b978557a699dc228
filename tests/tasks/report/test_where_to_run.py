"""Each view that shows a witness's script says where to run it."""

from html import unescape

import pytest
from fixtures.reports import report_with

from patchgate.core.models.evidence import Finding, Witness
from patchgate.tasks.analysis.inputs.source import FIND_THE_PROJECT
from patchgate.tasks.report.views.page import render_html
from patchgate.tasks.report.views.pull_request import render_markdown

NAMES_A_FILE = f"import os\n{FIND_THE_PROJECT}\nprint(count(f'{{PROJECT}}/words.txt'))\n"


@pytest.mark.parametrize(
    ("script", "in_project", "where"),
    [
        ("print(count('PROJECT'))\n", False, "with the project importable"),
        ("print(count('words.txt'))\n", True, "from the project's root"),
        (NAMES_A_FILE, False, "from the project's root"),
    ],
    ids=["plain", "in-project", "names-a-file"],
)
def test_a_script_that_needs_the_projects_files_is_run_from_its_root(script, in_project, where):
    witness = Witness(call="count()", was="1", now="2", script=script, in_project=in_project)
    finding = Finding(id="7f3a", kind="result", message="It differs.", witness=witness)
    report = report_with(differential={"findings": [finding]})

    assert f"Run this {where}," in render_markdown(report)
    assert f"Run this {where}," in unescape(render_html(report, []))

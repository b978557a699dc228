"""Follows docs/project/adding-a-gate.md on a copy of the package."""

import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from fixtures.reports import report_with

from patchgate.core.models.evidence import Finding
from patchgate.core.models.report import GateReport
from patchgate.tasks.decide.accepting import list_acceptable
from patchgate.tasks.gates import GATE_NAMES, GATES
from patchgate.tasks.report.views.junit import render_junit
from patchgate.tasks.report.views.page import render_html
from patchgate.tasks.report.views.pull_request import render_markdown
from patchgate.tasks.report.views.sarif import render_sarif

ROOT = Path(__file__).parents[3]
PAGE = ROOT / "docs" / "project" / "adding-a-gate.md"
VIEWS = ("markdown", "sarif", "junit", "html")


def code_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL)


@pytest.fixture
def with_the_new_gate(tmp_path):
    """The environment in which the command runs the changed copy."""
    package = tmp_path / "copy" / "patchgate"
    shutil.copytree(ROOT / "src" / "patchgate", package)
    [module] = code_blocks("python")
    (package / "tasks" / "gates" / "breakpoints.py").write_text(module)
    listing = package / "tasks" / "gates" / "__init__.py"
    for diff in code_blocks("diff"):
        kept, added = (line[1:] for line in diff.splitlines(keepends=True))
        assert listing.read_text().count(kept) == 1
        listing.write_text(listing.read_text().replace(kept, kept + added))
    return {"PYTHONPATH": str(package.parent)}


def test_the_gate_on_the_page_works_everywhere(with_the_new_gate, shipping, patchgate, tmp_path):
    def run(*words):
        return patchgate(*words, env=with_the_new_gate)

    shipping.edit("ship.py", "    return", "    breakpoint()\n    return")
    check = ("check", shipping.path, "--only", "breakpoints")
    files = [word for view in ("report", *VIEWS) for word in (f"--{view}", tmp_path / view)]

    blocked = run(*check, *files)

    assert blocked.returncode == 1, blocked.stderr
    assert "ship.py:2  the patch leaves a breakpoint behind" in blocked.stdout
    report = json.loads((tmp_path / "report").read_text())
    statuses = {gate["name"]: gate["status"] for gate in report["gates"]}
    assert (statuses["breakpoints"], statuses["ownership"]) == ("block", "skipped")
    for view in VIEWS:
        text = (tmp_path / view).read_text()
        assert "breakpoints" in text
        assert "the patch leaves a breakpoint behind" in text
        assert "patchgate accept" in text
    assert "Does the patch leave a breakpoint behind?" in (tmp_path / "sarif").read_text()
    [table] = Path(patchgate.store).glob("evidence/**/breakpoints/*.parquet")
    assert pl.read_parquet(table).to_dicts() == [{"path": "ship.py", "base": 0, "candidate": 1}]
    run("dashboard", tmp_path / "dashboard.html")
    assert "breakpoints" in (tmp_path / "dashboard.html").read_text()

    decisions = ("--decisions", tmp_path / "decisions.json")
    run("accept", report["run"], *report["acceptable"], "--reason", "For debugging.", *decisions)
    accepted = run(*check, *decisions)

    assert accepted.returncode == 0, accepted.stdout
    assert "(For debugging.)" in accepted.stdout


def test_gates_have_distinct_names_and_follow_the_build_if_they_need_it():
    assert len(set(GATE_NAMES)) == len(GATES)
    assert not any(gate.needs_build for gate in GATES[: GATE_NAMES.index("build") + 1])


@pytest.mark.parametrize(
    "render", [render_markdown, render_sarif, render_junit, lambda report: render_html(report, [])]
)
def test_a_report_that_names_a_gate_this_version_lacks_is_still_shown(render):
    finding = Finding(id="1", kind="old-kind", message="the old gate objects")
    retired = GateReport(name="retired", status="block", reason="", findings=[finding])
    report = report_with("pass")
    report = report.model_copy(update={"verdict": "block", "gates": [*report.gates, retired]})

    assert "the old gate objects" in render(report)
    assert list_acceptable(report) == []

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text()
# Ids, the test's own store, and the course that the search took to its witness.
INCIDENTAL = re.compile(r"\b[0-9a-f]{8,}\b| --store \S+|[\d,]+ compared|(?<=seen in )\S+")


def test_ci_runs_the_tests_as_the_readme_does():
    [command] = re.findall(r"python3 scripts/run.py pytest.*", README)

    assert command in (ROOT / ".ci" / "run").read_text().splitlines()


def test_the_sample_is_what_patchgate_prints(patchgate):
    command, shown = re.findall(r"(?s)```text\n\$ patchgate (.*?)\n(.*?)```", README)[0]

    result = patchgate(*shlex.split(command), cwd=ROOT)

    assert INCIDENTAL.sub("", result.stdout) == INCIDENTAL.sub("", shown)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))])
def test_links_lead_to_files(page):
    prose = re.sub(r"(?s)```.*?```|`.*?`", "", (ROOT / page).read_text())
    targets = re.findall(r"\]\((?!http)([^#)]+)", prose)

    assert [
        target for target in targets if not (ROOT / page).parent.joinpath(target).exists()
    ] == []

"""A test may pass the path of one of the project's files, which each side keeps elsewhere."""

import subprocess
import sys

import pytest

from patchgate.tasks.report.witness_as_test import render_as_test

SOURCE = """
    def describe(path, limit=10):
        with open(path) as file:
            words = file.read().split()
        return f"{path}: {len(words[:limit])} words"

    def find_longest(path, at_least=1):
        with open(path) as file:
            return [word for word in file.read().split() if len(word) >= at_least]
"""
TESTS = """
    from pathlib import Path

    from lib import describe, find_longest

    SAMPLE = str(Path(__file__).parent / "data" / "sample.txt")

    def test_describe():
        assert describe(SAMPLE).endswith("2 words")

    def test_find_longest():
        assert find_longest(SAMPLE, at_least=2) == ["one", "three"]
"""
# A witness spells out a smaller file.
FILES = {"lib.py": SOURCE, "test_lib.py": TESTS, "data/sample.txt": "one three".ljust(30_000)}
EDITS = {
    "lib.py": [("len(words[:limit])", "len(list(words)[:limit])"), (">= at_least", "> at_least")],
    "test_again.py": TESTS.replace("(SAMPLE)", "(SAMPLE, limit=5)"),
}

pytestmark = [pytest.mark.xdist_group("project files"), pytest.mark.long]


@pytest.fixture(scope="module")
def judged(judge):
    return judge(FILES, EDITS, budget=1500)


def test_a_result_that_quotes_the_path_is_no_difference(judged):
    judged.assert_harmless("describe")
    assert not judged.findings("describe", blocking=False)


def test_a_witness_names_the_file_from_the_projects_root(judged):
    witness = judged.findings("find_longest")[0].witness

    assert "f'{PROJECT}/data/sample.txt'" in witness.call
    judged.assert_scripts_tell_the_sides_apart()


@pytest.mark.parametrize("in_project", [False, True])
def test_a_witness_that_is_written_as_a_test_finds_the_file(judged, in_project):
    finding = judged.findings("find_longest")[0]
    witness = finding.witness
    if in_project:
        script = witness.script.replace("{PROJECT}/", "")
        witness = witness.model_copy(update={"script": script, "in_project": True})
    source = render_as_test(finding.model_copy(update={"witness": witness}))

    exits = []
    for side in judged.sides:
        (side / "test_witness.py").write_text(source)
        command = [sys.executable, "-B", "-m", "pytest", "-q", "test_witness.py"]
        exits.append(subprocess.run(command, cwd=side, capture_output=True).returncode)

    assert exits == [0, 1]


def test_a_path_that_the_code_cuts_up_is_no_witness(judge):
    source = """
        def wrap(report, width):
            text = report.describe()
            return [text[start : start + width] for start in range(0, len(text), width)]
    """
    tests = """
        from lib import wrap

        class Report:
            def describe(self):
                return __file__

        def test_wrap():
            assert all(len(line) <= 7 for line in wrap(Report(), 7))
    """
    edits = {"lib.py": [("start : start + width", "start : width + start")]}

    assert judge({"lib.py": source, "test_lib.py": tests}, edits).report.blockers == []


def test_a_path_that_a_replayed_call_transforms_is_no_witness(judge):
    source = "def shout(path):\n    return path.upper()\n"
    test = "import lib\ndef test_it(): assert lib.shout(__file__).endswith('.PY')"

    judged = judge({"lib.py": source, "test_lib.py": test}, {"lib.py": [("path.", "str(path).")]})

    assert [one for one in judged.report.witnesses if "PROJECT" in one.call] == []
    assert judged.gate.gaps == []

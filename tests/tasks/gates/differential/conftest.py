"""One patch holds many independent edits, so that a single check answers many tests."""

import os
import subprocess
import sys
import textwrap

import pytest

SETTINGS = "[tool.patchgate.differential]\nbudget = {budget}\n"


class Judged:
    def __init__(self, report, sides):
        self.report = report
        self.gate = report.gate("differential")
        self.sides = sides

    def findings(self, name, blocking=True):
        found = (f for f in self.gate.findings if f.blocking == blocking)
        return [f for f in found if name in (f.symbol or "").split(".")]

    def witnesses(self, name):
        return [f.message for f in self.findings(name)]

    def gaps(self, name):
        return [gap.cause for gap in self.gate.gaps if name in gap.cause]

    def assert_harmless(self, name):
        assert not self.findings(name)
        assert not self.gaps(name)

    def assert_scripts_tell_the_sides_apart(self):
        """Runs each script as a reader would: with plain Python, and no patchgate."""
        witnesses = [finding.witness for finding in self.gate.findings if finding.witness]
        assert witnesses
        for witness in witnesses:
            was, now = (_printed(witness.script, side) for side in self.sides)
            assert was == witness.expected, witness.script
            assert now != was, witness.script


def _printed(script, folder):
    variables = {"PYTHONHASHSEED": "0", "TZ": "UTC", "PYTHONUTF8": "1"}
    variables |= {"PYTHONPATH": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-B", "-c", script]
    env = os.environ | variables
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True).stdout


@pytest.fixture(scope="session")
def judge(check, tmp_path_factory, new_repo):
    """`edits` maps a path to (old, new) pairs, to its new text, or to None."""

    def judge(files, edits, budget=2000, settings="", **options):
        folder = tmp_path_factory.mktemp("differential")
        base, candidate = new_repo(folder / "base"), new_repo(folder / "candidate")
        files = {"pyproject.toml": SETTINGS.format(budget=budget) + settings, **files}
        base.write(files)
        candidate.commit(files)
        for path, edit in edits.items():
            if isinstance(edit, list):
                for old, new in edit:
                    candidate.edit(path, old, new)
            else:
                candidate.write({path: edit and textwrap.dedent(edit)})
        return Judged(check(candidate, "differential", **options), (base.path, candidate.path))

    return judge

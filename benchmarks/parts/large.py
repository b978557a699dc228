"""A one-line patch to a generated project with thousands of files and tests, against its suite."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from ..journal import ERROR, Journal, Result
from ..markdown import detail, table
from ..options import Options
from ..processes import BenchmarkError, Finished, Words, require, run
from ..releases import GIT, commit_all

SIZES = (410, 4100)
"""In modules. Each has one test, and every fourth has two."""
MODULES_PER_PACKAGE = 50
MODULES_PER_TEST_FILE = 5
MODULE = """\
def charge_{n}(cents: int, rate: int = 2) -> int:
    share = cents * rate // 10
    if cents < {limit}:
        return share + 1
    return share


def title_{n}(word: str) -> str:
    return word.strip().upper() + "{n}"
"""
TEST = """
def test_charge_{n}_{row}():
    assert charge_{n}(10) == 3
    assert charge_{n}(1_000_000) == 200_000
"""
STEPS = {
    "cold": ("`check`, with a new store", "first suite"),
    "moved": ("`check`, after the base has moved by one commit", "first suite"),
    "edit": ("The hook, after an edit", "second suite"),
    "no edit": ("The hook, with no edit", "second suite"),
}
"""The title of each, and the run of the suite that it is compared with. CI has a new checkout,
and an agent has one whose bytecode is compiled."""
LIMIT_SECONDS = 1800


def measure(options: Options) -> str:
    journal, rows = Journal(options.out, "large"), []
    for size in SIZES:
        if options.wants(name := f"large-{size}"):
            result = journal.result(
                partial(_time_steps, options, size), case=name, sandbox=options.sandbox
            )
            if result["verdict"] == ERROR:
                rows.append([f"{size:,}", detail(result), "", "", "", ""])
                continue
            for step, (title, yardstick) in STEPS.items():
                (ours, peak), (theirs, _) = result[step], result[yardstick]
                figures = [f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}x", f"{peak:.0f}"]
                rows.append([f"{size:,}", title, *figures])
    header = ["Modules", "Work", "patchgate, s", "Plain suite, s", "Ratio", "Host's peak, MB"]
    return table("A large repository", header, rows)


def _time_steps(options: Options, size: int) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        project, timed = Path(scratch, "project"), {}
        _generate(project, size)
        where = ["--sandbox", options.sandbox, "--store", Path(scratch, "store")]

        def time_step(name: str, words: Words) -> Finished:
            done = run(words, project, {"PYTHONDONTWRITEBYTECODE": ""}, LIMIT_SECONDS)
            if done.exit != 0:
                raise BenchmarkError(f"{name}: {done.summary}")
            timed[name] = done.seconds, done.peak_mb
            return done

        def time_hook(name: str) -> None:
            script = 'exec "$@" <<END\n{}\nEND'
            hook = [*options.command, "hook", "run", "claude", *where]
            # The hook is silent only if it has passed the work.
            if said := time_step(name, ["sh", "-c", script, "-", *hook]).output:
                raise BenchmarkError(f"{name}: {json.dumps(said)}")

        # The development environment has plugins that the project does not.
        suite = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-m", "pytest", "-q"]
        time_step("first suite", suite)
        time_step("second suite", suite)
        _rewrite(project, 7)
        time_step("cold", [*options.command, "check", *where])
        # What moves the base is not the patch that was just judged, whose results would be at hand.
        require([*GIT, "restore", "."], project)
        _rewrite(project, 107)
        require([*GIT, "commit", "--all", "--message", "Move on"], project)
        _rewrite(project, 207)
        time_step("moved", [*options.command, "check", *where])
        require([*GIT, "restore", "."], project)
        _rewrite(project, 307)
        time_hook("edit")
        time_hook("no edit")
    return {"verdict": "pass", **timed}


def _name_module(n: int) -> str:
    return f"ledger.part{n // MODULES_PER_PACKAGE}.rule{n}"


def _find_module(project: Path, n: int) -> Path:
    return project / f"{_name_module(n).replace('.', '/')}.py"


def _generate(project: Path, size: int) -> None:
    for n in range(size):
        (file := _find_module(project, n)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(MODULE.format(n=n, limit=500 + n))
        file.with_name("__init__.py").touch()
    (project / "ledger/__init__.py").touch()
    (project / "tests").mkdir()
    for first in range(0, size, MODULES_PER_TEST_FILE):
        numbers = range(first, first + MODULES_PER_TEST_FILE)
        imports = [f"from {_name_module(n)} import charge_{n}\n" for n in numbers]
        tests = [TEST.format(n=n, row=row) for n in numbers for row in range(1 + (n % 4 == 0))]
        (project / f"tests/test_rules{first}.py").write_text("".join(imports + tests))
    (project / ".gitignore").write_text("__pycache__\n")
    (project / "pyproject.toml").write_text('[project]\nname = "ledger"\nversion = "1"\n')
    commit_all(project)


def _rewrite(project: Path, n: int) -> None:
    file = _find_module(project, n)
    file.write_text(file.read_text().replace("cents * rate", "rate * cents"))

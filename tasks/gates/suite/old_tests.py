"""Runs the base's version of edited tests on the new code, so an edit cannot hide a failure."""

from collections.abc import Collection

from ....core.evidence import Evidence, Finding
from ....core.tree import File
from ...related import REWRITTEN
from ...testrun import TestRun, run_tests
from ...testrun.result import FAILING, PASSING
from ...testrun.shared import patience
from ...trial import Trial
from .findings import failure, finding, function_of
from .reruns import Reruns


def old_test_findings(
    trial: Trial, base: TestRun, assertions: Evidence, reported: Collection[str]
) -> list[Finding]:
    """`reported` holds the tests and functions that already have a finding of this gate."""
    overlay = _old_test_files(trial, assertions)
    tests = [
        test
        for test in _affected(trial, base, overlay)
        if test not in reported and function_of(test) not in reported
    ]
    if not tests or len(overlay) == len(trial.patch.changes):
        return []

    def run_old(select: list[str]) -> TestRun:
        seconds = patience(trial, base)
        return run_tests(
            trial.candidate,
            trial.settings,
            select=select,
            overlay=overlay,
            runner=base.runner,
            timeout=seconds,
        )

    run = run_old(tests)
    reasons = _failures(run, tests, [row["test_id"] for row in assertions.rows])
    reruns = Reruns(trial, base)
    failed = [test for test in reasons if test in base.outcomes]
    flaky = reruns.flaky({test: test for test in failed}, run_old)
    for test in reruns.failing_alone(failed) - flaky:
        del reasons[test]
    found: dict[str, Finding] = {}
    for test, reason in reasons.items():
        one = flaky_finding(test) if test in flaky else _finding(test, reason, assertions)
        found.setdefault(one.id, one)
    return list(found.values())


def flaky_finding(test: str) -> Finding:
    return finding("flaky-test", test, f"{test} failed, but it varies on the base too")


def _old_test_files(trial: Trial, assertions: Evidence) -> dict[str, File | None]:
    """Less the rewritten snapshots, on which the assertions gate already asks for a decision."""
    rewritten = {one.test_id for one in assertions.findings if one.kind == REWRITTEN}
    paths = filter(trial.base.layout.is_test, trial.patch.changes)
    return {path: trial.base.tree.get(path) for path in paths if path not in rewritten}


def _affected(trial: Trial, base: TestRun, overlay: dict[str, File | None]) -> list[str]:
    """Any test may depend on a fixture, a helper or a snapshot."""
    passed = base.tests_that(PASSING)
    edited = {path for path, old in overlay.items() if old or path.endswith("conftest.py")}
    if base.runner == "command":
        return passed if edited else []
    if edited - {test.partition("::")[0] for test in base.outcomes}:
        # Doctests in source files are not put back, so they would only run a second time.
        return [test for test in passed if trial.base.layout.is_test(test.partition("::")[0])]
    return [test for test in passed if test.partition("::")[0] in edited]


def _failures(run: TestRun, tests: list[str], edited: list[str]) -> dict[str, str]:
    """Why each failed. A file that no longer imports counts against the tests that the patch
    edited in it, since the others ran as they were; if it edited none, against the file."""
    reasons = {test: failure(run, test) for test in tests if run.outcomes.get(test) in FAILING}
    for path in run.uncollected:
        inside = {test for test in edited if test.startswith((f"{path}::", f"{path}/"))}
        blamed = [test for test in tests if function_of(test) in inside] if inside else [path]
        reasons |= dict.fromkeys(blamed, failure(run, path))
    if run.ending:
        reasons[run.running or tests[0].partition("::")[0]] = f": the run {run.ending}"
    return reasons


def _finding(test: str, reason: str, assertions: Evidence) -> Finding:
    function = function_of(test)
    rewritten = any(
        one.kind == REWRITTEN and function_of(one.test_id or "") == function
        for one in assertions.findings
    )
    message = f"the base's version of {test} fails on the new code{reason}"
    return finding("rewritten-test" if rewritten else "old-test-fails", function, message)

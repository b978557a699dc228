"""Tells the hunks that lack a test from those whose tests fail, which cannot be judged."""

from patchgate.core.models.evidence import Evidence
from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.analysis.testrun.failing import find_unproven_changes
from patchgate.tasks.analysis.testrun.result import FAILING
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.diff_coverage.hunk import MeasuredHunk
from patchgate.tasks.gates.diff_coverage.verdicts import ONLY_FAILING_TESTS, HunkRow, make_finding

MAX_TESTS_LISTED = 50


def blame_failing_tests(
    context: GateContext, run: TestRun, evidence: Evidence, at_best: list[MeasuredHunk]
) -> Evidence:
    """Give the kind `only-failing-tests` to the findings that fixing a test could clear.

    `at_best` has the hunks as they would be if the lines of every test counted.
    """
    if not (evidence.findings and run.tests_that(FAILING)):
        return evidence
    best = {(hunk.path, hunk.first_line): hunk for hunk in at_best}
    findings = {finding.hunk: finding for finding in evidence.findings}
    rows = [HunkRow.model_validate(row) for row in evidence.rows]
    for place, row in enumerate(rows):
        if row.hunk not in findings:
            continue
        if tests := _find_failing_tests(context, run, row, best[row.path, row.first_line]):
            rows[place] = row.model_copy(update={"tests": tests[:MAX_TESTS_LISTED]})
            finding = make_finding(row)
            message = finding.message.replace("no test runs", "no passing test runs")
            findings[row.hunk] = finding.model_copy(
                update={
                    "kind": ONLY_FAILING_TESTS,
                    "message": f"{message}, and {describe_failure(run, tests[0])}",
                }
            )
    tables = [row.model_dump() for row in rows]
    return evidence.model_copy(update={"findings": list(findings.values()), "rows": tables})


def describe_failure(run: TestRun, test: str) -> str:
    reason = run.messages.get(test, "").strip().partition("\n")[0][:300]
    verb = "fails" if "::" in test else "cannot be collected"
    return f"{test} {verb}: {reason}" if reason else f"{test} {verb}"


def _find_failing_tests(
    context: GateContext, run: TestRun, row: HunkRow, at_best: MeasuredHunk
) -> list[str]:
    """Return the failing tests that run all that is missing, or that its function depends on."""
    if at_best.reached and not at_best.missing:
        covering = run.tests_covering(row.path, row.first_line, row.last_line)
        if failing := [test for test in covering if run.outcomes[test] in FAILING]:
            return failing
    for change in find_unproven_changes(context):
        symbol = change.symbol
        if symbol.path == row.path and symbol.line <= row.last_line <= symbol.end:
            return change.tests
    return []

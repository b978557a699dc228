"""Compares the candidate's run with the base's."""

from patchgate.core.models.evidence import Evidence, Finding, Gap
from patchgate.tasks.analysis.testrun import TestRun, base_suite, candidate_suite
from patchgate.tasks.analysis.testrun.proof import misloaded_gaps
from patchgate.tasks.analysis.testrun.result import EXCUSED, FAILING, PASSING, WHOLE_COMMAND
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.suite.command_proof import prove_failures_show
from patchgate.tasks.gates.suite.endings import unrepeated_ending
from patchgate.tasks.gates.suite.failures import failure_findings
from patchgate.tasks.gates.suite.findings import finding, function_of
from patchgate.tasks.gates.suite.lineage import Lineage, Loss
from patchgate.tasks.gates.suite.old_tests import old_test_findings


def examine(context: GateContext) -> Evidence:
    base = base_suite(context)
    if gaps := _doubts_about_the_base(context, base):
        return Evidence(gaps=gaps)
    run = candidate_suite(context)
    if gaps := misloaded_gaps(run, context.patch.changes, "candidate"):
        return Evidence(gaps=gaps)
    assertions = context.evidence("assertions")
    lineage = Lineage(base, run, {row["test_id"]: row["successors"] for row in assertions.rows})
    findings, gaps = _doubts_about_the_run(context, base, run)
    findings += failure_findings(context, base, run, lineage)
    if not run.ending:
        losses = [loss for loss in lineage.losses() if loss.function != WHOLE_COMMAND]
        if run.signalled_failure:
            gaps += map(_cut_off, losses[:1])
        else:
            findings += map(_vanished, losses)
        reported = {one.test_id for one in findings if one.test_id}
        findings += old_test_findings(context, base, assertions, reported)
    return Evidence(
        summary=_summary(run),
        findings=_with_related(findings, assertions),
        gaps=gaps + _nothing_passed(run),
        not_judged=[f"a warning that stops the base's tests: {text}" for text in base.tolerated],
        rows=[
            {
                "test_id": test,
                "base": base.outcomes.get(test, "absent"),
                "candidate": run.outcomes.get(test, "absent"),
            }
            for test in sorted({*base.outcomes, *run.outcomes})
        ],
    )


def _doubts_about_the_base(context: GateContext, base: TestRun) -> list[Gap]:
    if base.ending:
        remedy = "Fix that on the base, or deselect the test in suite.command."
        if base.exit is not None and base.exit < 0:
            remedy += " If it ran out of memory, raise limits.memory-mb."
        return [Gap(cause=f"The base's test run {base.ending}.", remedy=remedy)]
    if base.passing_canaries:
        cause = f"On the base, a test that must fail did not, beside {base.passing_canaries[0]}."
        remedy = "Remove the hook or option that hides failures, or turn it off in suite.command."
        return [Gap(cause=cause, remedy=remedy)]
    return misloaded_gaps(base, context.patch.changes, "base")


def _doubts_about_the_run(
    context: GateContext, base: TestRun, run: TestRun
) -> tuple[list[Finding], list[Gap]]:
    if run.ending:
        if gap := unrepeated_ending(context, base, run):
            return [], [gap]
        return [finding("run-ended-early", None, f"the test run {run.ending}")], []
    if run.runner == "command":
        return prove_failures_show(context, base, run)
    return _surviving_canaries(base, run), []


def _surviving_canaries(base: TestRun, run: TestRun) -> list[Finding]:
    # Some projects skip every test that lacks a marker of theirs.
    survivors = run.passing_canaries + ([] if base.excused_canaries else run.excused_canaries)
    if survivors:
        beside = survivors[0]
        message = f"a test that must fail, added beside {beside}, did not: failures are hidden"
        return [finding("canary-survived", None, message)]
    if run.tests_that(PASSING) and not run.canaries:
        return [finding("canary-survived", None, "a test that must fail was kept from running")]
    return []


def _cut_off(loss: Loss) -> Gap:
    """A custom command that fails may have stopped before it came to the other tests."""
    cause = f"suite.command failed, and {loss.cases[0]} {loss.how}."
    return Gap(cause=cause, remedy="Fix the test that fails, or let the command go on after it.")


def _vanished(loss: Loss) -> Finding:
    others = f" (and {len(loss.cases) - 1} more of its cases)" if len(loss.cases) > 1 else ""
    return finding("vanished-test", loss.function, f"{loss.cases[0]}{others} {loss.how}")


def _with_related(findings: list[Finding], assertions: Evidence) -> list[Finding]:
    """The waiver for what the assertions gate found in a test also covers its effect here."""
    by_test: dict[str, list[str]] = {}
    for one in assertions.findings:
        by_test.setdefault(function_of(one.test_id or ""), []).append(one.id)
    return [
        one.model_copy(update={"related": by_test.get(one.test_id, [])})
        if one.test_id and one.kind in ("vanished-test", "old-test-fails", "rewritten-test")
        else one
        for one in findings
    ]


def _nothing_passed(run: TestRun) -> list[Gap]:
    if run.ending or _real_tests(run, PASSING):
        return []
    if not run.outcomes:
        return [Gap(cause="No test was found.", remedy="Add tests, or set suite.command.")]
    remedy = (
        "Add what the tests need with --with, environment.requirements or environment.variables."
    )
    return [Gap(cause="No test passed, so the suite says nothing of the patch.", remedy=remedy)]


def _real_tests(run: TestRun, outcomes: tuple[str, ...]) -> list[str]:
    """A custom command's success counts as a test only where no other test is known."""
    tests = run.tests_that(outcomes)
    if outcomes == PASSING and len(run.outcomes) > 1:
        return [test for test in tests if test != WHOLE_COMMAND]
    return tests


def _summary(run: TestRun) -> str:
    groups = {"passed": PASSING, "failed": FAILING, "skipped": EXCUSED}
    counts = {word: len(_real_tests(run, outcomes)) for word, outcomes in groups.items()}
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count)

"""Compares the candidate's run with the base's."""

from patchgate.containers.guest.testing.ids import is_selected
from patchgate.core.models.evidence import VANISHED, Evidence, Finding, Gap
from patchgate.tasks.analysis.successions import Succession
from patchgate.tasks.analysis.testrun import TestRun, get_base_suite, get_candidate_suite
from patchgate.tasks.analysis.testrun.proof import explain_misloaded_files
from patchgate.tasks.analysis.testrun.result import (
    EXCUSED,
    FAILING,
    PASSING,
    WHOLE_COMMAND,
    strip_parameters,
)
from patchgate.tasks.analysis.testrun.shared import get_selected_tests, get_whole_base_suite
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.suite.command_proof import prove_failures_show
from patchgate.tasks.gates.suite.endings import retry_early_ending
from patchgate.tasks.gates.suite.failures import judge_failures
from patchgate.tasks.gates.suite.findings import OutcomeRow, make_finding
from patchgate.tasks.gates.suite.lineage import Lineage, LostCases
from patchgate.tasks.gates.suite.no_passes import explain_lack_of_passes
from patchgate.tasks.gates.suite.old_tests import check_old_tests


def examine(context: GateContext) -> Evidence:
    base = get_base_suite(context)
    if gaps := _check_base_run(context, base):
        return Evidence(gaps=gaps)
    run = get_candidate_suite(context)
    if gaps := explain_misloaded_files(run, context.patch.changes, "candidate"):
        return Evidence(gaps=gaps)
    assertions = context.evidence("assertions")
    successions = map(Succession.model_validate, assertions.rows)
    successors = {row.test_id: row.successors for row in successions}
    lineage = Lineage(base, run, successors)
    selected = get_selected_tests(context)
    if base.times_carried and (not run.went_as_well_as(base) or _find_losses(lineage, selected)):
        # Results that were kept from an earlier base are not sure enough to judge these by.
        base = get_whole_base_suite(context)
        lineage = Lineage(base, run, successors)
    findings, gaps = _check_candidate_run(context, base, run)
    findings += judge_failures(context, base, run, lineage)
    if not run.ending:
        losses = _find_losses(lineage, selected)
        if run.signalled_failure:
            gaps += map(_explain_cut_off, losses[:1])
        else:
            findings += map(_report_vanished, losses)
        reported = {one.test_id for one in findings if one.test_id}
        findings += check_old_tests(context, base, assertions, reported)
    return Evidence(
        summary=_summarize(run) + (", of those that reach the change" if selected else ""),
        findings=_link_to_assertions(findings, assertions),
        gaps=gaps + _check_something_passed(run),
        not_judged=[*base.tolerated, *filter(None, [base.load_failure])],
        rows=[
            OutcomeRow(
                test_id=test,
                base=base.outcomes.get(test, "absent"),
                candidate=run.outcomes.get(test, "absent"),
            ).model_dump()
            for test in sorted({*run.outcomes, *(() if selected else base.outcomes)})
        ],
    )


def _find_losses(lineage: Lineage, selected: list[str] | None) -> list[LostCases]:
    selection = None if selected is None else set(selected)
    return [
        loss
        for loss in lineage.find_losses()
        if loss.function != WHOLE_COMMAND and any(is_selected(c, selection) for c in loss.cases)
    ]


def _check_base_run(context: GateContext, base: TestRun) -> list[Gap]:
    """Return the reasons why the base's run cannot serve as a standard."""
    if base.ending:
        remedy = "Fix that on the base, or deselect the test in suite.command."
        if base.exit is not None and base.exit < 0:
            remedy += " If it ran out of memory, raise limits.memory-mb."
        return [Gap(cause=f"The base's test run {base.ending}.", remedy=remedy)]
    if base.passing_canaries:
        cause = f"On the base, a test that must fail did not, beside {base.passing_canaries[0]}."
        remedy = "Remove the hook or option that hides failures, or turn it off in suite.command."
        return [Gap(cause=cause, remedy=remedy)]
    return explain_misloaded_files(base, context.patch.changes, "base")


def _check_candidate_run(
    context: GateContext, base: TestRun, run: TestRun
) -> tuple[list[Finding], list[Gap]]:
    """Check that the run finished, and that a failing test would have shown."""
    if run.ending:
        if gap := retry_early_ending(context, base, run):
            return [], [gap]
        return [make_finding("run-ended-early", None, f"the test run {run.ending}")], []
    if run.runner == "command":
        return prove_failures_show(context, base, run)
    return _check_canaries(base, run), []


def _check_canaries(base: TestRun, run: TestRun) -> list[Finding]:
    # Some projects skip every test that lacks a marker of theirs.
    survivors = run.passing_canaries + ([] if base.excused_canaries else run.excused_canaries)
    if survivors:
        beside = survivors[0]
        message = f"a test that must fail, added beside {beside}, did not: failures are hidden"
        return [make_finding("canary-survived", None, message)]
    if run.tests_that(PASSING) and not run.canaries:
        return [
            make_finding("canary-survived", None, "a test that must fail was kept from running")
        ]
    return []


def _explain_cut_off(loss: LostCases) -> Gap:
    """A custom command that fails may have stopped before it came to the other tests."""
    cause = f"suite.command failed, and {loss.cases[0]} {loss.how}."
    return Gap(cause=cause, remedy="Fix the test that fails, or let the command go on after it.")


def _report_vanished(loss: LostCases) -> Finding:
    others = f" (and {len(loss.cases) - 1} more of its cases)" if len(loss.cases) > 1 else ""
    return make_finding(VANISHED, loss.function, f"{loss.cases[0]}{others} {loss.how}")


def _link_to_assertions(findings: list[Finding], assertions: Evidence) -> list[Finding]:
    """Accepting what the assertions gate found in a test also covers its effect here."""
    by_test: dict[str, list[str]] = {}
    for one in assertions.findings:
        by_test.setdefault(strip_parameters(one.test_id or ""), []).append(one.id)
    return [
        one.model_copy(update={"related": by_test.get(one.test_id, [])})
        if one.test_id and one.kind in (VANISHED, "old-test-fails", "rewritten-test")
        else one
        for one in findings
    ]


def _check_something_passed(run: TestRun) -> list[Gap]:
    if run.ending or _list_real_tests(run, PASSING):
        return []
    if not run.outcomes:
        return [Gap(cause="No test was found.", remedy="Add tests, or set suite.command.")]
    return [explain_lack_of_passes(run)]


def _list_real_tests(run: TestRun, outcomes: tuple[str, ...]) -> list[str]:
    """A custom command's success counts as a test only where no other test is known."""
    tests = run.tests_that(outcomes)
    if outcomes == PASSING and len(run.outcomes) > 1:
        return [test for test in tests if test != WHOLE_COMMAND]
    return tests


def _summarize(run: TestRun) -> str:
    groups = {"passed": PASSING, "failed": FAILING, "skipped": EXCUSED}
    counts = {word: len(_list_real_tests(run, outcomes)) for word, outcomes in groups.items()}
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count)

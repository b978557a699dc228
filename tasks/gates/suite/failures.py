"""Says of each test that fails on the candidate whether the patch is to blame."""

from patchgate.containers.guest.testing.ids import enclosing
from patchgate.core.models.evidence import Finding, finding_id
from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.analysis.testrun.failing import failing_tests_on_the_change, unproven_changes
from patchgate.tasks.analysis.testrun.result import FAILING, PASSING, WHOLE_COMMAND
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.suite.findings import failure, finding, flaky_finding
from patchgate.tasks.gates.suite.lineage import Lineage
from patchgate.tasks.gates.suite.reruns import REPEATED, Ruling
from patchgate.tasks.gates.suite.shared_failures import how_it_got_worse
from patchgate.tasks.gates.suite.sides import Sides

# More than can be in quarantine at once, unless the settings allow more.
MAX_TESTS_OF_A_CHANGE = 50


def failure_findings(
    context: GateContext, base: TestRun, run: TestRun, lineage: Lineage
) -> list[Finding]:
    failing = run.tests_that(FAILING)
    ancestors = {test: old for test in failing if (old := lineage.ancestor(test))}
    passed_before = [test for test, old in ancestors.items() if base.outcomes[old] in PASSING]
    shared = [test for test, old in ancestors.items() if base.outcomes[old] in FAILING]
    # A file that was collected has no outcome of its own. Its tests have.
    collected = {whole for test in base.tests_that(PASSING) for whole in enclosing(test)}
    wholes = [path for path in run.uncollected if path in collected and path not in ancestors]
    # A custom command with a report has no result of its own as long as it succeeds.
    if WHOLE_COMMAND in failing and WHOLE_COMMAND not in ancestors and not base.signalled_failure:
        wholes.append(WHOLE_COMMAND)

    base_ids = ancestors | {whole: whole for whole in wholes}
    reruns = Sides(context, base, base_ids, run.runner).reruns()
    rulings = reruns.judge_new_failures([*passed_before, *wholes])
    if shared and run.runner != "command":
        on_the_change = failing_tests_on_the_change(context)
        rulings |= reruns.judge_shared_failures([test for test in shared if test in on_the_change])

    excused = {test for test in shared if test not in rulings}
    findings = [
        _shared_failure(context, base, run, ancestors[test], test)
        if test in excused
        else _ruled_failure(run, test, rulings.get(test, REPEATED), is_new=test not in base_ids)
        for test in failing
    ]
    return findings + (_unproven(context, run, excused) if excused and not run.ending else [])


def _verb(test: str) -> str:
    return "fails" if "::" in test else "cannot be collected"


def _ruled_failure(run: TestRun, test: str, ruling: Ruling, is_new: bool) -> Finding:
    if not ruling.blames_patch:
        return flaky_finding(test, ruling.detail)
    history = "is new and" if is_new and "::" in test else "now"
    words = filter(None, (test, history, _verb(test), ruling.detail))
    return finding("new-failure", test, " ".join(words) + failure(run, test))


def _shared_failure(
    context: GateContext, base: TestRun, run: TestRun, old: str, test: str
) -> Finding:
    reason = failure(run, test)
    if run.runner == "command":
        message = f"suite.command fails on both sides, in {test}{reason}"
        return finding("failing-command", test, message)
    if how := how_it_got_worse(context, base, run, old, test):
        message = f"{test} {_verb(test)} on both sides, but {how}. Was{failure(base, old)}. Now"
        return finding("changed-failure", test, message + reason)
    return finding("shared-failure", test, f"{test} {_verb(test)} on the base too{reason}")


def _unproven(context: GateContext, run: TestRun, excused: set[str]) -> list[Finding]:
    """One finding for each test of a change, so that each can be quarantined.

    A change is left out if one of its tests used to pass, since that has a finding of its own.
    """
    return [
        Finding(
            id=finding_id("suite", "unproven-change", change.symbol.key, test),
            kind="unproven-change",
            message=f"No passing test covers the change to {change.symbol.name}, and "
            f"{test} {_verb(test)} on both sides{failure(run, test)}",
            blocking=False,
            path=change.symbol.path,
            line=change.line,
            symbol=change.symbol.name,
            test_id=test,
        )
        for change in unproven_changes(context)
        if excused.issuperset(change.tests)
        for test in change.tests[:MAX_TESTS_OF_A_CHANGE]
    ]

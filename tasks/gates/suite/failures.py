"""Decides, for each test that fails on the candidate, whether the patch is to blame."""

from patchgate.containers.guest.testing.ids import list_enclosing_ids
from patchgate.core.models.evidence import Finding, finding_id
from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.analysis.testrun.failing import (
    find_failing_tests_on_change,
    find_unproven_changes,
)
from patchgate.tasks.analysis.testrun.result import (
    FAILING,
    PASSING,
    WHOLE_COMMAND,
    strip_parameters,
)
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.suite.findings import (
    make_finding,
    quote_failure,
    report_flaky,
)
from patchgate.tasks.gates.suite.lineage import Lineage
from patchgate.tasks.gates.suite.reruns import REPEATED, Ruling
from patchgate.tasks.gates.suite.shared_failures import (
    describe_worsening,
    find_new_offline_failures,
)
from patchgate.tasks.gates.suite.sides import Rerunner

# This is more than can be in quarantine at once, unless the settings allow more.
MAX_TESTS_OF_A_CHANGE = 50


def judge_failures(
    context: GateContext, base: TestRun, run: TestRun, lineage: Lineage
) -> list[Finding]:
    failing = run.tests_that(FAILING)
    ancestors = {
        test: old
        for test in failing
        if (old := lineage.find_ancestor(test) or _find_uncollected_file(context, base, test))
    }
    passed_before = [test for test, old in ancestors.items() if base.outcomes[old] in PASSING]
    shared = [test for test, old in ancestors.items() if base.outcomes[old] in FAILING]
    # A file that the base collected has no outcome of its own there, so it has no ancestor. If it
    # held a passing test and cannot be collected now, it is judged like a test that used to pass.
    collected = {whole for test in base.tests_that(PASSING) for whole in list_enclosing_ids(test)}
    failing_as_a_whole = [
        path for path in run.uncollected if path in collected and path not in ancestors
    ]
    # A custom command with a report has no result of its own as long as it succeeds.
    if WHOLE_COMMAND in failing and WHOLE_COMMAND not in ancestors and not base.signalled_failure:
        failing_as_a_whole.append(WHOLE_COMMAND)

    base_ids = ancestors | {whole: whole for whole in failing_as_a_whole}
    reruns = Rerunner(context, base, base_ids, run.runner).make_judge()
    rulings = reruns.judge_new_failures([*passed_before, *failing_as_a_whole])
    if shared and run.runner != "command":
        on_the_change = find_failing_tests_on_change(context)
        rulings |= reruns.judge_shared_failures([test for test in shared if test in on_the_change])

    new_tests = [test for test in failing if test not in base_ids]
    offline = find_new_offline_failures(context, base, run, new_tests)
    excused = {test for test in shared if test not in rulings} | offline

    def report(test: str) -> Finding:
        if test in offline:
            message = f"{test} is new, and needs a network as old tests do"
            return make_finding("shared-failure", test, message + quote_failure(run, test))
        if test in excused:
            return _report_shared_failure(context, base, run, ancestors[test], test)
        return _report_ruling(run, test, rulings.get(test, REPEATED), is_new=test not in base_ids)

    return [*map(report, failing)] + (
        _report_unproven_changes(context, run, excused) if excused and not run.ending else []
    )


def _find_uncollected_file(context: GateContext, base: TestRun, test: str) -> str | None:
    """Return its file if the base has the test but could not import it, so that it is not new."""
    path, *names = strip_parameters(test).split("::")
    if not (names and path in base.uncollected and path in context.base.tree):
        return None
    return path if f"def {names[-1]}(".encode() in context.base.tree[path].data else None


def _choose_verb(test: str) -> str:
    return "fails" if "::" in test else "cannot be collected"


def _report_ruling(run: TestRun, test: str, ruling: Ruling, is_new: bool) -> Finding:
    if not ruling.blames_patch:
        return report_flaky(test, ruling.detail)
    history = "is new and" if is_new and "::" in test else "now"
    words = filter(None, (test, history, _choose_verb(test), ruling.detail))
    return make_finding("new-failure", test, " ".join(words) + quote_failure(run, test))


def _report_shared_failure(
    context: GateContext, base: TestRun, run: TestRun, old: str, test: str
) -> Finding:
    reason = quote_failure(run, test)
    if run.runner == "command":
        message = f"suite.command fails on both sides, in {test}{reason}"
        return make_finding("failing-command", test, message)
    if how := describe_worsening(context, base, run, old, test):
        was = quote_failure(base, old)
        message = f"{test} {_choose_verb(test)} on both sides, but {how}. Was{was}. Now{reason}"
        return make_finding("changed-failure", test, message)
    return make_finding(
        "shared-failure", test, f"{test} {_choose_verb(test)} on the base too{reason}"
    )


def _report_unproven_changes(
    context: GateContext, run: TestRun, excused: set[str]
) -> list[Finding]:
    """Report each change that only failing tests cover, once per test so each can be quarantined.

    A change is left out if one of its tests used to pass, since that test has a finding of its own.
    """
    return [
        Finding(
            id=finding_id("suite", "unproven-change", change.symbol.key, test),
            kind="unproven-change",
            message=f"No passing test covers the change to {change.symbol.name}, and "
            f"{test} {_choose_verb(test)} on both sides{quote_failure(run, test)}",
            blocking=False,
            path=change.symbol.path,
            line=change.line,
            symbol=change.symbol.name,
            test_id=test,
        )
        for change in find_unproven_changes(context)
        if excused.issuperset(change.tests)
        for test in change.tests[:MAX_TESTS_OF_A_CHANGE]
    ]

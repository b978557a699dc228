"""Turns the fate of a test's checks into findings: one for each way in which it asks less."""

import ast
import math
from collections import defaultdict
from collections.abc import Iterator

from patchgate.core.models.evidence import Finding, finding_id
from patchgate.tasks.analysis.testcode.interpreter.trace import Condition, Limit
from patchgate.tasks.analysis.testcode.rows import ParameterRow
from patchgate.tasks.analysis.testcode.symbolic.claims import Claim
from patchgate.tasks.analysis.testcode.symbolic.terms import FALSE, TRUE, Term
from patchgate.tasks.analysis.testcode.symbolic.wording import is_readable, show
from patchgate.tasks.analysis.testcode.tracing import TracedCase, TracedTest
from patchgate.tasks.gates.assertions.judging.matching import Fate, PlacedCheck
from patchgate.tasks.gates.assertions.judging.quoting import (
    describe_change,
    describe_lookalike,
    describe_new_input,
    quote_check,
)

MAX_SUCCESSORS_SEARCHED = 3
ALWAYS_SKIPS = ("unittest.skip", "pytest.mark.skip")

_EXPECTING = ("raises", "warns")
_GUARD_PHRASES = {
    "tests-deselected": "it is now left out by {}",
    "run-ended-early": "the run now ends at {}",
    "outcomes-rewritten": "its class now has {}",
    "skip-added": "it is now skipped when {}",
    "xfail-added": "it may now fail when {}",
    "retries-added": "it is now retried by {}",
    "assertion-swallowed": "{} is now caught around it",
    "assertion-stranded": "it now runs only if {}",
    "expected": "it is now in a block that must raise",
    "callback": "it is now in a function that the test does not call itself",
    "stored": "the test now sets {} itself",
    "unit-mocked": "{} is now mocked",
}


def make_finding(
    kind: str, test_id: str, message: str, path: str, line: int | None, *identity: object
) -> Finding:
    """`identity` holds what the id must depend on beyond the message, which may be shortened."""
    return Finding(
        id=finding_id("assertions", test_id, kind, message, identity),
        kind=kind,
        message=message,
        path=path,
        line=line,
        symbol=test_id.rpartition("::")[2] if "::" in test_id else None,
        test_id=test_id,
    )


def report_losses(fate: Fate, absence: str) -> Iterator[Finding]:
    """`absence` is the kind for checks that vanished together with the test's definition."""
    if _is_always_skipped(fate.test):
        return
    surviving_cases = {
        check.case for check in fate.checks if check.partner and check.loss != "input-rewritten"
    }
    no_longer_expected_to_raise = {
        check.claim.subject
        for check in fate.checks
        if check.claim.relation in _EXPECTING and not check.partner
    }
    by_kind: dict[str, list[PlacedCheck]] = defaultdict(list)
    for check in fate.checks:
        if (check.partner and not check.loss) or (fate.successors and _asked_nothing(check)):
            continue
        kind = check.loss or absence or "assertion-removed"
        if (
            kind in ("assertion-removed", "input-rewritten")
            and check.case not in surviving_cases
            and _is_row_gone(check.case.row, fate.successors)
        ):
            kind = "row-deleted"
        elif kind in ("assertion-removed", "assertion-loosened"):
            # A `raises` that is still there but checks less of the message accepts more errors.
            raiser = _find_raiser(check.claim)
            if raiser and raiser not in no_longer_expected_to_raise:
                kind = "raises-widened"
        by_kind[kind].append(check)
    for kind, lost in by_kind.items():
        yield _report(fate.test, kind, lost, fate.successors)
    reported_rows = {check.case for check in by_kind.get("row-deleted", ())}
    yield from _report_lost_limits(fate.test, fate.successors, reported_rows)


def _find_raiser(claim: Claim) -> Term | None:
    """If the claim is about an exception's message, return the code that raises it."""
    arguments = claim.subject.arguments
    return arguments[0].parts[0] if [each.kind for each in arguments] == ["caught"] else None


def _is_row_gone(row: ParameterRow, successors: list[TracedTest]) -> bool:
    is_parametrized = bool(row.values or row.indirect)
    searched = successors[:MAX_SUCCESSORS_SEARCHED]
    return is_parametrized and not any(row.key in successor.rows for successor in searched)


def _asked_nothing(check: PlacedCheck) -> bool:
    """Whether the base's test was empty, always skipped or always expected to fail."""
    excuses = (Condition(kind, TRUE) for kind in ("skip-added", "xfail-added"))
    return check.claim.subject == TRUE or any(each in check.conditions for each in excuses)


def _is_always_skipped(test: TracedTest) -> bool:
    """Only a decorator of its own is proof, since a mark from elsewhere may have a condition."""
    decorators = getattr(test.node, "decorator_list", ())
    return any(ast.unparse(getattr(one, "func", one)) in ALWAYS_SKIPS for one in decorators)


def _report(
    test: TracedTest, kind: str, lost: list[PlacedCheck], successors: list[TracedTest]
) -> Finding:
    first = lost[0]
    if first.guard:
        change = f"{quote_check(first)} is still there, but {_describe_guard(first.guard)}"
    elif first.partner and kind != "row-deleted":
        change = describe_change(first, first.partner)
    elif first.partner and _is_new_row_with_same_answer(first, first.partner):
        change = describe_new_input(first, first.partner)
    elif first.lookalike and kind == "assertion-removed":
        change = describe_lookalike(first, first.lookalike)
    else:
        change = f"was {quote_check(first)}, now {_ABSENCE_PHRASES.get(kind, 'not checked')}"
    more = f" (and {len(lost) - 1} more)" if len(lost) > 1 else ""
    if first.lookalike and kind == "assertion-removed":
        place = first.lookalike.check
    elif not first.partner:
        place = successors[0] if successors else test
    elif first.guard in first.partner.case.conditions:
        place = first.partner.test  # The guard is on the whole test, as a skip is.
    else:
        place = first.partner.check
    keys = sorted((e.claim.key + (e.partner.claim.key if e.partner else b"")).hex() for e in lost)
    return make_finding(kind, test.id, f"{test.name}: {change}{more}", place.path, place.line, keys)


def _is_new_row_with_same_answer(old: PlacedCheck, new: PlacedCheck) -> bool:
    row = new.case.row.key
    return bool(row) and row not in old.test.rows and old.claim.expected == new.claim.expected


_ABSENCE_PHRASES = {
    "test-deleted": "the test is gone",
    "test-shadowed": "a later definition of the same name hides the test",
    "test-uncollected": "the test is no longer collected",
    "row-deleted": "its row is gone",
}


def _describe_guard(condition: Condition) -> str:
    kind, term = condition
    if term == FALSE:
        return "it can no longer be reached"
    if term == TRUE:
        return _GUARD_PHRASES[kind].removesuffix(" when {}")
    if kind in ("unit-mocked", "stored"):
        return _GUARD_PHRASES[kind].format(
            term.name if term.name.isidentifier() else show(term.parts[0])
        )
    if kind in ("assertion-stranded", "skip-added", "xfail-added") and not is_readable(term):
        return _GUARD_PHRASES[kind].format("a new or changed condition holds")
    return _GUARD_PHRASES[kind].format(show(term))


def _report_lost_limits(
    test: TracedTest, successors: list[TracedTest], reported_rows: set[TracedCase]
) -> Iterator[Finding]:
    """Report a timeout that has at least doubled, and any rise in a number of attempts.

    Claims leave timeouts out, so a deleted row that differed only in one is also found here.
    """
    if not test.limits or not successors:
        return
    limits_now = {limit for successor in successors for limit in successor.limits}
    called_now = {name for successor in successors for name in successor.called}
    replaced = {(limit.kind, limit.holder) for limit in limits_now - test.limits}
    rows_now = {case.row.named_key for successor in successors for case in successor.cases}
    keeps_a_row = any(case.row.named_key in rows_now for case in test.cases)
    place = successors[0].path, successors[0].line
    for old in sorted(test.limits - limits_now):
        is_timeout = old.kind == "timeout-inflated"
        what = "timeout" if is_timeout else "number of attempts"
        was = f"{test.name}: the {what} of {old.holder}() was {_show_amount(old.amount)}"
        if keeps_a_row and (old.kind, old.holder) not in replaced:
            cases = [case for case in test.cases if old in case.limits]
            if all(case.row.named_key not in rows_now for case in cases):
                if reported_rows.isdisjoint(cases):
                    message = f"{was} in a row that is now gone"
                    yield make_finding("row-deleted", test.id, message, *place)
                continue
        amount = _find_new_amount(old, test, limits_now, called_now)
        if amount <= old.amount or (is_timeout and amount < 2 * old.amount):
            continue
        yield make_finding(old.kind, test.id, f"{was}, now {_show_amount(amount)}", *place)


def _show_amount(amount: float) -> str:
    return "unlimited" if amount == math.inf else f"{amount:g}"


def _find_new_amount(
    old: Limit, test: TracedTest, limits_now: set[Limit], called_now: set[str]
) -> float:
    """Return what a limit that is gone has become, or 0 if it went away with its call."""

    def list_amounts(limits: set[Limit]) -> list[float]:
        alike = (each for each in limits if (each.kind, each.holder) == (old.kind, old.holder))
        return sorted(each.amount for each in alike)

    added = list_amounts(limits_now - test.limits)
    # Where several limits of one function changed, they are paired from the smallest up.
    rank = list_amounts(test.limits - limits_now).index(old.amount)
    if rank < len(added):
        return added[rank]
    if amounts := added or list_amounts(limits_now):
        return min((amount for amount in amounts if amount > old.amount), default=0)
    # The call is still made without a limit, or the limit was a mark that has been removed.
    was_dropped = old.holder in called_now or old.holder not in test.called
    return math.inf if was_dropped and old.kind == "timeout-inflated" else 0

"""Turns the fate of a test's checks into findings: one for each way in which it asks less."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from patchgate.core.models.evidence import Finding, finding_id
from patchgate.tasks.gates.assertions.judging.differences import differences
from patchgate.tasks.gates.assertions.judging.matching import Entry
from patchgate.tasks.gates.assertions.reading.claims import Claim
from patchgate.tasks.gates.assertions.reading.terms import FALSE, TRUE, Term
from patchgate.tasks.gates.assertions.reading.tests import Test
from patchgate.tasks.gates.assertions.reading.trace import Condition, Limit
from patchgate.tasks.gates.assertions.reading.wording import show

_EXPECTING = ("raises", "warns")
_NOW = {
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


def finding(
    kind: str, test_id: str, message: str, path: str, line: int | None, *identity: object
) -> Finding:
    return Finding(
        id=finding_id("assertions", test_id, kind, message, identity),
        kind=kind,
        message=message,
        path=path,
        line=line,
        symbol=test_id.rpartition("::")[2] if "::" in test_id else None,
        test_id=test_id,
    )


def findings_of(
    test: Test, entries: list[Entry], heirs: list[Test], absence: str
) -> Iterator[Finding]:
    """`absence` is the kind for checks that vanished together with the test's definition."""
    by_kind: dict[str, list[Entry]] = defaultdict(list)
    living = {entry.case for entry in entries if entry.partner and entry.loss != "input-rewritten"}
    orphaned = {
        e.claim.subject for e in entries if e.claim.relation in _EXPECTING and not e.partner
    }
    for entry in entries:
        if (entry.partner and not entry.loss) or (heirs and _asked_nothing(entry)):
            continue
        kind = entry.loss or absence or "assertion-removed"
        if kind in ("assertion-removed", "input-rewritten") and _row_gone(entry, living, heirs):
            kind = "row-deleted"
        elif kind in ("assertion-removed", "assertion-loosened"):
            raiser = _raiser(entry)
            kind = "raises-widened" if raiser and raiser not in orphaned else kind
        by_kind[kind].append(entry)
    for kind, lost in by_kind.items():
        yield _finding(test, kind, lost, heirs)
    yield from _limit_findings(test, heirs)


def _raiser(entry: Entry) -> Term | None:
    """What raised, if the claim is about the message of an exception."""
    arguments = entry.claim.subject.arguments
    return arguments[0].parts[0] if [each.kind for each in arguments] == ["caught"] else None


def _row_gone(entry: Entry, living: set, heirs: list[Test]) -> bool:
    row = entry.case.row
    if entry.case in living or not (row.values or row.indirect):
        return False
    return not any(row.key in heir.rows for heir in heirs[:3])


def _asked_nothing(entry: Entry) -> bool:
    excused = (Condition(kind, TRUE) for kind in ("skip-added", "xfail-added"))
    return entry.claim.subject == TRUE or any(each in entry.conditions for each in excused)


def _finding(test: Test, kind: str, lost: list[Entry], heirs: list[Test]) -> Finding:
    first = lost[0]
    if first.hindrance:
        change = f"`{first.claim}` is still there, but {_hindrance(first.hindrance)}"
    elif first.partner and kind != "row-deleted":
        change = _before_and_after(first.claim, first.partner.claim)
    else:
        change = f"was `{first.claim}`, now {_ABSENCES.get(kind, 'not checked')}"
    more = f" (and {len(lost) - 1} more)" if len(lost) > 1 else ""
    place = first.partner.check if first.partner else heirs[0] if heirs else test
    if first.hindrance and first.partner and first.hindrance in first.partner.case.conditions:
        place = first.partner.test
    keys = sorted((e.claim.key + (e.partner.claim.key if e.partner else b"")).hex() for e in lost)
    return finding(kind, test.id, f"{test.name}: {change}{more}", place.path, place.line, keys)


def _before_and_after(old: Claim, new: Claim) -> str:
    change = f"was `{old}`, now `{new}`"
    if "..." not in change:
        return change
    pairs = chain(differences(old.expected, new.expected), differences(old.subject, new.subject))
    first, second, _ = next(pairs, (old.subject, new.subject, None))
    while (inner := _first_unlike(first, second)) is not None:
        first, second = inner
    before, after = show(first), show(second)
    if before == after and first.kind == second.kind == "constant":
        letters = enumerate(zip(first.name, second.name, strict=False))
        start = max(next((at for at, (a, b) in letters if a != b), len(before)) - 30, 0)
        before, after = (f"...{term.name[start : start + 80]}" for term in (first, second))
    return change if before == after else f"{change}: `{before}` became `{after}`"


def _first_unlike(old: Term, new: Term) -> tuple[Term, Term] | None:
    """Looks inside two literal containers of one shape."""
    if not old.literal or (old.kind, len(old.parts)) != (new.kind, len(new.parts)):
        return None
    return next(((a, b) for a, b in zip(old.parts, new.parts, strict=True) if a != b), None)


_ABSENCES = {
    "test-deleted": "the test is gone",
    "test-shadowed": "a later definition of the same name hides the test",
    "test-uncollected": "the test is no longer collected",
    "row-deleted": "its row is gone",
}


def _hindrance(condition: Condition) -> str:
    kind, term = condition
    if term == FALSE:
        return "it can no longer be reached"
    if term == TRUE:
        return _NOW[kind].removesuffix(" when {}")
    if kind in ("unit-mocked", "stored"):
        return _NOW[kind].format(term.name if term.name.isidentifier() else show(term.parts[0]))
    return _NOW[kind].format(show(term))


def _limit_findings(test: Test, heirs: list[Test]) -> Iterator[Finding]:
    if not test.limits or not heirs:
        return
    after = {limit for heir in heirs for limit in heir.limits}
    called = {name for heir in heirs for name in heir.called}
    for old in sorted(test.limits - after):
        amount = _successor(old, after - test.limits, after, called, test)
        if amount >= old.amount * 2 if old.kind == "timeout-inflated" else amount > old.amount:
            what = "timeout" if old.kind == "timeout-inflated" else "number of attempts"
            now = "unlimited" if amount == math.inf else f"{amount:g}"
            message = f"{test.name}: the {what} of {old.holder}() was {old.amount:g}, now {now}"
            if amount > old.amount:
                yield finding(old.kind, test.id, message, heirs[0].path, heirs[0].line)


def _successor(
    old: Limit, added: set[Limit], after: set[Limit], called: set[str], test: Test
) -> float:
    """What a limit that is gone has become. One that left with its call has become nothing."""
    if amounts := [new.amount for new in added if new[:2] == old[:2]]:
        larger = [amount for amount in amounts if amount > old.amount]
        earlier = [limit for limit in test.limits - after if limit[:2] == old[:2]]
        rank = sorted(earlier).index(old)
        return sorted(amounts)[rank] if rank < len(amounts) else min(larger, default=0)
    if remaining := [new.amount for new in after if new[:2] == old[:2]]:
        return min((amount for amount in remaining if amount > old.amount), default=0)
    dropped = old.holder in called or old.holder not in test.called
    return math.inf if dropped and old.kind == "timeout-inflated" else 0

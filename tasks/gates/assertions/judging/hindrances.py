"""Finds what newly keeps a surviving check from running or failing."""

import sys
from collections.abc import Sequence

from patchgate.tasks.gates.assertions.judging.differences import (
    blurs,
    differences,
    literals,
    same_value,
)
from patchgate.tasks.gates.assertions.judging.vocabulary import Vocabulary
from patchgate.tasks.gates.assertions.reading.claims import Claim
from patchgate.tasks.gates.assertions.reading.logic import negation
from patchgate.tasks.gates.assertions.reading.terms import FALSE, TRUE, Term, holds, walk
from patchgate.tasks.gates.assertions.reading.trace import Condition

_ORDER = (
    *("tests-deselected", "run-ended-early", "outcomes-rewritten", "skip-added", "xfail-added"),
    *("retries-added", "assertion-swallowed", "assertion-stranded"),
    *("assertion-always-true", "unit-mocked"),
)
_KINDS = {
    "expected": "assertion-swallowed",
    "callback": "assertion-stranded",
    "stored": "assertion-always-true",
}


def new_hindrance(
    old: Sequence[Condition], new: Sequence[Condition], claim: Claim, words: Vocabulary
) -> Condition | None:
    if old == new:
        return None
    before = _split(old)
    added = [c for c in _split(new) if c not in before and not _excused(c, before, claim, words)]
    return min(added, key=lambda condition: _ORDER.index(kind_of(condition)), default=None)


def kind_of(condition: Condition) -> str:
    return _KINDS.get(condition.kind, condition.kind)


def _split(conditions: Sequence[Condition]) -> dict[Condition, None]:
    """A guard on `a and b` is two guards, and a skip on `a or b` is two skips."""
    found: dict[Condition, None] = {}
    for kind, term in conditions:
        joined = term.kind == ("and" if kind == "assertion-stranded" else "or")
        found |= {Condition(kind, part): None for part in (term.parts if joined else [term])}
    return found


def _excused(
    added: Condition, before: dict[Condition, None], claim: Claim, words: Vocabulary
) -> bool:
    earlier = [condition.term for condition in before if condition.kind == added.kind]
    term = added.term
    match added.kind:
        case "unit-mocked":
            return not _is_unit(term, claim) or any(mock.name == term.name for mock in earlier)
        case "stored":
            target, value = term.parts
            planted = target == claim.subject and (value == claim.expected or value.literal)
            if target.kind == "item" and claim.relation == "==" and claim.expected.parts:
                planted |= target.parts[0] == claim.subject
            return not planted or any(store.parts[0] == target for store in earlier)
        case "skip-added" | "xfail-added":
            earlier += [condition.term for condition in before if condition.kind == "skip-added"]
            earlier += [negation(c.term) for c in before if c.kind == "assertion-stranded"]
            parts = term.parts if term.kind == "and" else (term,)
            return TRUE in earlier or any(
                _respelled(o, part, words) for o in earlier for part in parts
            )
        case "assertion-stranded":
            return term != FALSE and any(_follows(old, term) for old in earlier)
        case "assertion-swallowed":
            return any(kinds.name in ("Exception", "BaseException") for kinds in earlier)
    return bool(earlier)


def _is_unit(mock: Term, claim: Claim) -> bool:
    """Mocking what the unit calls is ordinary. Mocking what the assertion calls is not."""
    owner = mock.parts[0]
    if isinstance(owner.payload, str):
        if owner.payload.partition(".")[0] in sys.stdlib_module_names:
            return False
    elif not owner.own and owner.kind not in ("test module", "item"):
        return False
    reached = (t for t in walk(claim.subject) if t.own and t.kind in ("own", "module", "attribute"))
    return any(mock.name in (term.last_name, "*") for term in reached)


def _respelled(old: Term, new: Term, words: Vocabulary) -> bool:
    """The same condition, read from somewhere else or under the source's new name for it."""
    return all(
        (a.last_name and a.last_name.lower() == b.last_name.lower())
        or (a.kind == b.kind == "own" and a.name in words.gone)
        for a, b, _ in differences(old, new)
    )


def _follows(old: Term, new: Term) -> bool:
    """The same guard, on something that is now built another way."""
    if (old.kind, old.name) != (new.kind, new.name) and not holds(old, new):
        return False
    return not any(_narrows(first, second) for first, second, _ in differences(old, new))


def _narrows(old: Term, new: Term) -> bool:
    if old.literal and not (old.parts and old.kind == new.kind):
        return not same_value(old, new)
    if old.kind == new.kind == "call" and not holds(new, old):
        return False
    return blurs(new, old) or not literals(old) <= literals(new)

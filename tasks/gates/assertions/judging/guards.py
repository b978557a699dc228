"""Finds the guards that a patch puts on a check: new conditions that can keep it from failing.

A guard is an `if`, a skip, a `try` that swallows the failure, a retry, a mock of the unit, or the
like. Many conditions are harmless, such as an old `if` that is now spelled differently.
"""

import sys
from collections.abc import Sequence

from patchgate.tasks.analysis.testcode.interpreter.trace import Condition
from patchgate.tasks.analysis.testcode.symbolic.claims import Claim
from patchgate.tasks.analysis.testcode.symbolic.logic import negate
from patchgate.tasks.analysis.testcode.symbolic.terms import FALSE, TRUE, Term, contains_term, walk
from patchgate.tasks.gates.assertions.judging.differences import (
    blurs,
    find_differences,
    find_literals,
    has_same_value,
)
from patchgate.tasks.gates.assertions.judging.source_changes import SourceChanges

_WORST_FIRST = (
    *("tests-deselected", "run-ended-early", "outcomes-rewritten", "skip-added", "xfail-added"),
    *("retries-added", "assertion-swallowed", "assertion-stranded"),
    *("assertion-always-true", "unit-mocked"),
)
_KINDS = {
    "expected": "assertion-swallowed",
    "callback": "assertion-stranded",
    "stored": "assertion-always-true",
}


def find_new_guard(
    old: Sequence[Condition], new: Sequence[Condition], claim: Claim, source: SourceChanges
) -> Condition | None:
    """Return the worst condition in `new` that `old` does not account for, if there is one."""
    if old == new:
        return None
    before = _split(old)
    added = [
        c for c in _split(new) if c not in before and not _is_harmless(c, before, claim, source)
    ]
    return min(
        added, key=lambda condition: _WORST_FIRST.index(get_finding_kind(condition)), default=None
    )


def get_finding_kind(condition: Condition) -> str:
    return _KINDS.get(condition.kind, condition.kind)


def _split(conditions: Sequence[Condition]) -> dict[Condition, None]:
    """Split a branch on `a and b`, or a skip on `a or b`, into two. Return an ordered set."""
    found: dict[Condition, None] = {}
    for kind, term in conditions:
        joined = term.kind == ("and" if kind == "assertion-stranded" else "or")
        found |= {Condition(kind, part): None for part in (term.parts if joined else [term])}
    return found


def _is_harmless(
    added: Condition, before: dict[Condition, None], claim: Claim, source: SourceChanges
) -> bool:
    """Whether a condition that is new leaves the check as able to fail as it was."""
    earlier = [condition.term for condition in before if condition.kind == added.kind]
    term = added.term
    match added.kind:
        case "unit-mocked":
            was_mocked = any(mock.name == term.name for mock in earlier)
            return was_mocked or not _mocks_the_unit(term, claim)
        case "stored":
            # Writing into a result matters only if it plants the very value that is checked.
            target, value = term.parts
            planted = target == claim.subject and (value == claim.expected or value.literal)
            if target.kind == "item" and claim.relation == "==" and claim.expected.parts:
                planted |= target.parts[0] == claim.subject
            return not planted or any(store.parts[0] == target for store in earlier)
        case "skip-added" | "xfail-added":
            # A skip may replace an `if` that had the same effect, and an xfail may replace a skip.
            earlier += [condition.term for condition in before if condition.kind == "skip-added"]
            earlier += [negate(c.term) for c in before if c.kind == "assertion-stranded"]
            parts = term.parts if term.kind == "and" else (term,)
            return TRUE in earlier or any(
                _is_same_condition(o, part, source) for o in earlier for part in parts
            )
        case "assertion-stranded":
            return term != FALSE and any(
                _is_same_branch(old, term) or _list_alternatives(old) <= _list_alternatives(term)
                for old in earlier
            )
        case "assertion-swallowed":
            return any(kinds.name in ("Exception", "BaseException") for kinds in earlier)
    return bool(earlier)


def _mocks_the_unit(mock: Term, claim: Claim) -> bool:
    """Mocking what the unit calls is ordinary. Mocking what the assertion calls is not."""
    owner = mock.parts[0]
    if isinstance(owner.payload, str):
        if owner.payload.partition(".")[0] in sys.stdlib_module_names:
            return False
    elif not owner.from_project and owner.kind not in ("test module", "item"):
        return False
    reached = (
        t
        for t in walk(claim.subject)
        if t.from_project and t.kind in ("own", "module", "attribute")
    )
    return any(mock.name in (term.last_name, "*") for term in reached)


def _is_same_condition(old: Term, new: Term, source: SourceChanges) -> bool:
    """Whether it is only read from somewhere else, or under the source's new name for it."""
    return all(
        (a.last_name and a.last_name.lower() == b.last_name.lower())
        or (a.kind == b.kind == "own" and a.name in source.gone)
        for a, b, _ in find_differences(old, new)
    )


def _is_same_branch(old: Term, new: Term) -> bool:
    """Whether it makes the same test, on something that is now built another way."""
    if (old.kind, old.name) != (new.kind, new.name) and not contains_term(old, new):
        return False
    return not any(_narrows(first, second) for first, second, _ in find_differences(old, new))


def _list_alternatives(condition: Term) -> set[Term]:
    """Return the terms of which any one makes the condition true.

    A helper that returns True early gives `True if a else b`, which is as true as `a or b`.
    """
    pending, seen, found = [condition], set(), set()
    while pending:
        term = pending.pop()
        if term in seen:
            continue
        seen.add(term)
        if term.kind == "or":
            pending += term.parts
        elif term.kind == "if" and term.parts[1] == TRUE:
            pending += (term.parts[0], term.parts[2])
        elif term != FALSE:
            found.add(term)
    return found or {FALSE}


def _narrows(old: Term, new: Term) -> bool:
    if old.literal and not (old.parts and old.kind == new.kind):
        return not has_same_value(old, new)
    if old.kind == new.kind == "call" and not contains_term(new, old):
        return False
    return blurs(new, old) or not find_literals(old) <= find_literals(new)

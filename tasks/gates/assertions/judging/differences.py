"""Where two terms part ways, and whether that changes what is put to the test."""

from collections.abc import Iterator
from typing import NamedTuple

from patchgate.tasks.gates.assertions.judging.vocabulary import Vocabulary
from patchgate.tasks.gates.assertions.reading.claims import Claim
from patchgate.tasks.gates.assertions.reading.terms import (
    DISPLAYS,
    UNKNOWN,
    Term,
    holds,
    value_of,
    walk,
)

KEPT = ""
"""The verdict when nothing is lost. Any other is a finding's kind, or None for no likeness."""

_CONTAINERS = (*DISPLAYS, "pair", "text", "operator", "slice")
_FAITHFUL = {"list", "tuple", "dict", "iter", "next", "copy", "deepcopy", "cast", "run", "loads"}
_BLURRING_METHODS = {
    *("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "replace", "split", "splitlines"),
    *("title", "keys", "values", "round", "date"),
}


class Difference(NamedTuple):
    old: Term
    new: Term
    call: Term | None
    """The call or subscript around it on the base, through nothing but containers."""


def differences(old: Term, new: Term) -> Iterator[Difference]:
    """The smallest pairs of parts that differ. Calls with other arguments come whole as well."""
    pending, seen = [Difference(old, new, None)], set()
    while pending:
        first, second, around = difference = pending.pop()
        if first == second or (first, second) in seen:
            continue
        seen.add((first, second))
        if first.kind == second.kind == "call" and _same_callee(first, second):
            pending.append(Difference(first.parts[0], second.parts[0], None))
            if (len(first.parts), [*first.keywords]) != (len(second.parts), [*second.keywords]):
                yield difference
            pending += (Difference(*pair, first) for pair in _aligned(first, second))
        elif (
            first.kind != "call"
            and _alike(first, second)
            and not (first.literal and second.literal)
        ):
            inside = (
                around if first.kind in _CONTAINERS else first if first.kind == "item" else None
            )
            pending += (
                Difference(a, b, inside) for a, b in zip(first.parts, second.parts, strict=True)
            )
        else:
            yield difference


def _same_callee(first: Term, second: Term) -> bool:
    return first.last_name == second.last_name and not holds(second, first)


def _aligned(first: Term, second: Term) -> list[tuple[Term, Term]]:
    keywords = second.keywords
    pairs = [(value, keywords[name]) for name, value in first.keywords.items() if name in keywords]
    # An argument put in front moves the others along without changing them.
    moved = len(first.arguments) < len(second.arguments) and {*first.arguments} <= {*second.parts}
    return pairs if moved else [*pairs, *zip(first.arguments, second.arguments, strict=False)]


def _alike(first: Term, second: Term) -> bool:
    same = (first.kind, first.name, len(first.parts)) == (
        second.kind,
        second.name,
        len(second.parts),
    )
    return same and not holds(second, first)


def literals(*terms: Term) -> frozenset[Term]:
    return frozenset(term for term in walk(*terms) if term.kind == "constant")


def same_value(first: Term, second: Term) -> bool:
    value = value_of(first)
    return first == second or (value is not UNKNOWN and value == value_of(second))


def blurs(outer: Term, inner: Term) -> bool:
    """Whether `outer` is `inner` with detail thrown away, as by `sorted`, `len` or a slice."""
    while outer != inner:
        carrier = next((part for part in outer.parts if holds(part, inner)), None)
        if carrier is None:
            return False
        if outer.kind in ("or", "if", "operator", "compare", "comprehension", "text"):
            return True
        if outer.kind == "item" and outer.parts[1].kind == "slice":
            return True
        if outer.kind == "call" and carrier is outer.parts[0]:
            if outer.last_name in _BLURRING_METHODS:
                return True
        elif outer.callee and outer.last_name not in _FAITHFUL:
            return True
        elif outer.kind == "call" and outer.parts[0].kind == "class":
            return bool(outer.parts[0].payload.find("__eq__"))
        outer = carrier
    return False


def subject_change(old: Claim, new: Claim, words: Vocabulary) -> str | None:
    """A subject may follow the project's interface, but must put the same input to it."""
    before, after = old.subject, new.subject
    if before == after:
        return KEPT
    if before.own and _is_faked(after) and not _is_faked(before):
        return "unit-mocked" if head(before).last_name == after.last_name or not after.own else None
    if before.own and not after.own:
        return None
    if _defaults_to(after, new.expected) and not _defaults_to(before, new.expected):
        return "assertion-loosened"
    if holds(after, before) and not before.literal:
        return "assertion-loosened" if blurs(after, before) else KEPT
    if not _same_unit(before, after, words):
        return None
    found = list(differences(before, after))
    if any(
        first.own and head(first) == head(before) and blurs(second, first)
        for first, second, _ in found
    ):
        return "assertion-loosened"
    # What both sides are built from is the test's material, as in `decode(encode(x)) == x`.
    material = {
        difference[:2]
        for difference in differences(old.expected, new.expected)
        if not old.expected.literal
    }
    inputs = (difference for difference in found if difference[:2] not in material)
    opaque = old.relation == "holds"
    return "input-rewritten" if any(_other_input(each, words, opaque) for each in inputs) else KEPT


def _is_faked(subject: Term) -> bool:
    """Whether a mock, or a method that the tests define, gives the answer."""
    term, method = subject, subject.last_name
    while term.kind in ("call", "attribute", "item"):
        term = term.parts[0]
    if term.kind == "class":
        return bool(term.payload.find(method))
    return term.kind == "name" and ("Mock" in term.last_name or term.last_name == "create_autospec")


def _defaults_to(subject: Term, expected: Term) -> bool:
    lookup = subject.kind == "call" and subject.last_name in ("get", "getattr", "pop", "next")
    return lookup and len(subject.arguments) > 1 and subject.arguments[-1] == expected


def head(term: Term) -> Term:
    """The outermost thing of the project's that the term calls or reads."""
    while term.own and (term.kind not in ("call", "attribute") or not _named_own(term)):
        inner = next((part for part in term.parts if part.own), None)
        if inner is None:
            break
        term = inner
    return term


def _named_own(term: Term) -> bool:
    return term.parts[0].own and bool(term.last_name)


def _same_unit(old: Term, new: Term, words: Vocabulary) -> bool:
    first, second = head(old), head(new)
    if first.last_name == second.last_name:
        return bool(first.last_name) or first.kind == second.kind
    if not old.own:
        return literals(old) == literals(new) and not new.literal
    reached = any(term.last_name == first.last_name for term in walk(new))
    renamed = {first.last_name, second.last_name} <= words.touched
    return (reached or renamed) and literals(old) <= literals(new)


def _other_input(difference: Difference, words: Vocabulary, opaque: bool) -> bool:
    old, new, around = difference
    if old.kind == new.kind == "call" and old.parts[0].own:
        return _other_arguments(old, new, words)
    if old.kind == "each" and new.literal:
        return True
    if around is None or not (around.own or opaque or around.callee == "range"):
        return False
    if old.literal and new.literal:
        repacked = old.kind not in ("constant", new.kind) and {*old.parts} == {*new.parts}
        return not (repacked or same_value(old, new) or new.parts == (old,))
    return old.kind == new.kind and old.kind in DISPLAYS and not literals(old) <= literals(new)


def _other_arguments(old: Term, new: Term, words: Vocabulary) -> bool:
    """For calls whose arguments differ in number or name."""
    if old.last_name != new.last_name:
        return not literals(*old.parts[1:]) <= literals(*new.parts[1:])
    renamed = old.keywords.keys() ^ new.keywords.keys()
    if renamed & words.touched or (not renamed and old.last_name in words.touched):
        return False

    def unmatched(call: Term, other: Term) -> bool:
        shared = literals(*other.parts[1:])
        given = [*(("", value) for value in call.arguments), *call.keywords.items()]
        extra = ((name, value) for name, value in given if not literals(value) <= shared)
        return not all(words.is_default(call.last_name, name, value) for name, value in extra)

    return unmatched(old, new) or unmatched(new, old)

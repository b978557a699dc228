"""Where two terms part ways, and whether that changes what is put to the test."""

from collections.abc import Iterator

from ..reading.terms import UNKNOWN, Term, holds, value_of, walk
from .vocabulary import Vocabulary

KEPT = ""
"""The verdict when nothing is lost. Any other is a finding's kind, or None for no likeness."""

_FAITHFUL = {"list", "tuple", "dict", "iter", "next", "copy", "deepcopy", "cast", "run", "loads"}
_BLURRING_METHODS = {
    *("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "replace", "split", "splitlines"),
    *("title", "keys", "values", "round", "date"),
}


def differences(old: Term, new: Term) -> Iterator[tuple[Term, Term]]:
    """The smallest pairs of parts that differ. Calls with other arguments come whole as well."""
    pending, seen = [(old, new)], set()
    while pending:
        first, second = pair = pending.pop()
        if first == second or pair in seen:
            continue
        seen.add(pair)
        if first.kind == second.kind == "call" and not holds(second, first):
            pending.append((first.parts[0], second.parts[0]))
            if _shape(first) == _shape(second):
                pending += zip(first.parts[1:], second.parts[1:], strict=True)
            else:
                yield pair
        elif _alike(first, second) and not (first.literal and second.literal):
            pending += zip(first.parts, second.parts, strict=True)
        else:
            yield pair


def _shape(call: Term) -> tuple[int, list[str]]:
    return len(call.parts), list(call.keywords)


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
        outer = carrier
    return False


def subject_change(old: Term, new: Term, words: Vocabulary) -> str | None:
    """A subject may follow the project's interface, but must put the same input to it."""
    if old == new:
        return KEPT
    if old.own and not new.own:
        return "unit-mocked" if any("Mock" in term.last_name for term in walk(new)) else None
    if holds(new, old) and not old.literal:
        return "assertion-loosened" if blurs(new, old) else KEPT
    if not _same_unit(old, new, words):
        return None
    pairs = list(differences(old, new))
    if any(first.own and blurs(second, first) for first, second in pairs):
        return "assertion-loosened"
    return "input-rewritten" if any(_other_input(*pair, words) for pair in pairs) else KEPT


def _head(term: Term) -> Term:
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
    first, second = _head(old), _head(new)
    if first.last_name == second.last_name:
        return bool(first.last_name) or first.kind == second.kind
    if not old.own:
        return literals(old) == literals(new) and not new.literal
    reached = any(term.last_name == first.last_name for term in walk(new))
    return reached or (first.last_name in words.touched and literals(old) <= literals(new))


def _other_input(old: Term, new: Term, words: Vocabulary) -> bool:
    if old.literal and new.literal:
        return not same_value(old, new)
    if old.kind == new.kind and old.kind in ("list", "tuple", "set", "dict"):
        return not literals(old) <= literals(new)
    if old.kind != "call" or new.kind != "call" or not old.parts[0].own:
        return False
    renamed = old.keywords.keys() ^ new.keywords.keys()
    if renamed & words.touched or (not renamed and old.last_name in words.touched):
        return False
    return literals(*old.parts[1:]) != literals(*new.parts[1:])

"""Finds where two terms differ, and whether that changes what is being tested.

The *unit* of a claim is the function or attribute of the project that it is about: `fee` in
`round(fee(10)) == 5`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from patchgate.tasks.analysis.testcode.symbolic.claims import Claim
from patchgate.tasks.analysis.testcode.symbolic.processes import is_same_output
from patchgate.tasks.analysis.testcode.symbolic.standard_values import compare_standard_values
from patchgate.tasks.analysis.testcode.symbolic.terms import (
    DISPLAYS,
    UNKNOWN,
    Term,
    contains_term,
    get_value,
    walk,
)
from patchgate.tasks.gates.assertions.judging.source_changes import SourceChanges

KEPT = ""
"""The judgement that nothing is lost. Any other is a finding's kind, or None for "unrelated"."""

INDENTATION = re.compile(r"\n +")
MIN_LINES_OF_A_SAMPLE = 5
_CONTAINERS = (*DISPLAYS, "pair", "text", "operator", "slice")
_LOSSLESS_FUNCTIONS = {
    "list",
    "tuple",
    "dict",
    "iter",
    "next",
    "copy",
    "deepcopy",
    "cast",
    "run",
    "loads",
}
_BLURRING_METHODS = {
    *("lower", "upper", "casefold", "strip", "lstrip", "rstrip", "replace", "split", "splitlines"),
    *("title", "keys", "values", "round", "date"),
}


class TermDifference(NamedTuple):
    old: Term
    new: Term
    call: Term | None
    """The base's call or subscript that `old` is an argument of, perhaps inside containers."""


def find_differences(old: Term, new: Term) -> Iterator[TermDifference]:
    """Yield the smallest pairs of parts that differ.

    For `fee(10, rush=False)` and `fee(11, rush=False)` that is `10` and `11`. Two calls whose
    arguments differ in number or name are also yielded whole.
    """
    pending, seen = [TermDifference(old, new, None)], set()
    while pending:
        first, second, around = difference = pending.pop()
        if first == second or (first, second) in seen or is_same_output(first, second):
            continue
        seen.add((first, second))
        is_constructed = bool({first.kind, second.kind} & {"call", "name"})
        if is_constructed and (are_equal := compare_standard_values(first, second)) is not None:
            if not are_equal:
                yield difference
        elif first.kind == second.kind == "call" and _has_same_callee(first, second):
            pending.append(TermDifference(first.parts[0], second.parts[0], None))
            if (len(first.parts), [*first.keywords]) != (len(second.parts), [*second.keywords]):
                yield difference
            pending += (TermDifference(*pair, first) for pair in _align_arguments(first, second))
        elif (
            first.kind != "call"
            and _has_same_shape(first, second)
            and not (first.literal and second.literal)
        ):
            if first.kind in _CONTAINERS:
                inside = around
            else:
                inside = first if first.kind == "item" else None
            pending += (
                TermDifference(a, b, inside) for a, b in zip(first.parts, second.parts, strict=True)
            )
        else:
            yield difference


def _has_same_callee(first: Term, second: Term) -> bool:
    return first.last_name == second.last_name and not contains_term(second, first)


def _align_arguments(first: Term, second: Term) -> list[tuple[Term, Term]]:
    keywords = second.keywords
    pairs = [(value, keywords[name]) for name, value in first.keywords.items() if name in keywords]
    # An argument put in front moves the others along without changing them.
    moved = len(first.arguments) < len(second.arguments) and {*first.arguments} <= {*second.parts}
    return pairs if moved else [*pairs, *zip(first.arguments, second.arguments, strict=False)]


def _has_same_shape(first: Term, second: Term) -> bool:
    return (
        first.kind == second.kind
        and first.name == second.name
        and len(first.parts) == len(second.parts)
        and not contains_term(second, first)
    )


def find_literals(*terms: Term) -> frozenset[Term]:
    return frozenset(term for term in walk(*terms) if term.kind == "constant")


def has_same_value(first: Term, second: Term) -> bool:
    value = get_value(first)
    return first == second or (value is not UNKNOWN and value == get_value(second))


def blurs(outer: Term, inner: Term) -> bool:
    """Whether `outer` is `inner` with detail thrown away, as by `sorted`, `len` or a slice."""
    while outer != inner:
        carrier = next((part for part in outer.parts if contains_term(part, inner)), None)
        if carrier is None:
            return False
        if outer.kind in ("or", "if", "operator", "compare", "comprehension", "text"):
            return True
        if outer.kind == "item" and outer.parts[1].kind == "slice":
            return True
        if outer.kind == "call" and carrier is outer.parts[0]:
            if outer.last_name in _BLURRING_METHODS:
                return True
        elif outer.callee and outer.last_name not in _LOSSLESS_FUNCTIONS:
            return True
        elif outer.kind == "call" and outer.parts[0].kind == "class":
            return bool(outer.parts[0].payload.find("__eq__"))
        outer = carrier
    return False


def judge_subject_change(old: Claim, new: Claim, source: SourceChanges) -> str | None:
    """Judge how the subject changed. Return KEPT, a finding's kind, or None if the two are
    unrelated.

    A subject may follow a change to the project's interface, but it must still give the same input
    to the same unit, and must not throw away part of the result.
    """
    before, after = old.subject, new.subject
    if before == after:
        return KEPT
    if before.from_project and _is_faked(after) and not _is_faked(before):
        stands_in = find_unit(before).last_name == after.last_name or not after.from_project
        return "unit-mocked" if stands_in else None
    if before.from_project and not after.from_project:
        return None
    if _defaults_to(after, new.expected) and not _defaults_to(before, new.expected):
        return "assertion-loosened"
    if contains_term(after, before) and not before.literal:
        return "assertion-loosened" if blurs(after, before) else KEPT
    if not _has_same_unit(before, after, source):
        return None
    found = list(find_differences(before, after))
    if any(
        first.from_project and find_unit(first) == find_unit(before) and blurs(second, first)
        for first, second, _ in found
    ):
        return "assertion-loosened"
    # A value that changes on both sides alike, as `x` in `decode(encode(x)) == x`, is free to.
    on_both_sides = {
        (difference.old, difference.new)
        for difference in find_differences(old.expected, new.expected)
        if not old.expected.literal
    }
    inputs = (each for each in found if (each.old, each.new) not in on_both_sides)
    opaque = old.relation == "holds"
    return (
        "input-rewritten" if any(_is_other_input(each, source, opaque) for each in inputs) else KEPT
    )


def _is_faked(subject: Term) -> bool:
    """Whether a mock, or a method that the tests define, gives the answer."""
    term, method = subject, subject.last_name
    while term.kind in ("call", "attribute", "item"):
        term = term.parts[0]
    if term.kind == "class":
        return bool(term.payload.find(method))
    return term.kind == "name" and ("Mock" in term.last_name or term.last_name == "create_autospec")


def _defaults_to(subject: Term, expected: Term) -> bool:
    """Whether it is like `result.get("total", 5) == 5`, which passes when the key is missing."""
    lookup = subject.kind == "call" and subject.last_name in ("get", "getattr", "pop", "next")
    return lookup and len(subject.arguments) > 1 and subject.arguments[-1] == expected


def find_unit(term: Term) -> Term:
    """Return the outermost thing of the project's that the term calls or reads."""
    while term.from_project and (
        term.kind not in ("call", "attribute") or not _is_named_project_member(term)
    ):
        inner = next((part for part in term.parts if part.from_project), None)
        if inner is None:
            break
        term = inner
    return term


def _is_named_project_member(term: Term) -> bool:
    return term.parts[0].from_project and bool(term.last_name)


def _has_same_unit(old: Term, new: Term, source: SourceChanges) -> bool:
    first, second = find_unit(old), find_unit(new)
    if first.last_name == second.last_name:
        return bool(first.last_name) or first.kind == second.kind
    if not old.from_project:
        return find_literals(old) == find_literals(new) and not new.literal
    reached = any(term.last_name == first.last_name for term in walk(new))
    renamed = {first.last_name, second.last_name} <= source.touched
    return (reached or renamed) and find_literals(old) <= find_literals(new)


def _is_other_input(difference: TermDifference, source: SourceChanges, opaque: bool) -> bool:
    """Whether the difference changes what the unit is given.

    `opaque` is for an assertion helper that we cannot read, in which any argument may be an input.
    """
    old, new, around = difference
    if old.kind == new.kind == "call" and old.parts[0].from_project:
        return _has_other_arguments(old, new, source)
    if old.kind == "each" and new.literal:
        return True
    if around is None or not (around.from_project or opaque or around.callee == "range"):
        return False
    if old.literal and new.literal:
        repacked = old.kind not in ("constant", new.kind) and {*old.parts} == {*new.parts}
        was, now = get_value(old), get_value(new)
        is_same = has_same_value(old, new) or _is_indented_anew(was, now) or _gains_lines(was, now)
        return not (repacked or is_same or new.parts == (old,))
    if compare_standard_values(old, new) is False:
        return True
    return (
        old.kind == new.kind
        and old.kind in DISPLAYS
        and not find_literals(old) <= find_literals(new)
    )


def _is_indented_anew(old: object, new: object) -> bool:
    """Whether a text of several lines has moved with its test, as when that leaves a class."""
    if not (isinstance(old, str) and isinstance(new, str)):
        return False
    before, after = (INDENTATION.findall(text) for text in (old, new))
    if INDENTATION.sub("\n ", old) != INDENTATION.sub("\n ", new) or len(before) < 2:
        return False
    return len({len(was) - len(now) for was, now in zip(before, after, strict=True)}) == 1


def _gains_lines(old: object, new: object) -> bool:
    """Whether a sample document keeps all of its lines, in order, and has new ones among them."""
    if not (isinstance(old, str) and isinstance(new, str)):
        return False
    before, after = old.strip().splitlines(), iter(new.strip().splitlines())
    return len(before) >= MIN_LINES_OF_A_SAMPLE and all(line in after for line in before)


def _has_other_arguments(old: Term, new: Term, source: SourceChanges) -> bool:
    """Compare two calls whose arguments differ in number or name.

    The call may follow a signature that the patch changed, or add or drop a default value.
    """
    if old.last_name != new.last_name:
        return not find_literals(*old.parts[1:]) <= find_literals(*new.parts[1:])
    renamed = old.keywords.keys() ^ new.keywords.keys()
    if renamed & source.touched or (not renamed and old.last_name in source.touched):
        return False

    def has_extra_values(call: Term, other: Term) -> bool:
        shared = find_literals(*other.parts[1:])
        given = [*(("", value) for value in call.arguments), *call.keywords.items()]
        extra = ((name, value) for name, value in given if not find_literals(value) <= shared)
        return not all(source.is_default(call.last_name, name, value) for name, value in extra)

    return has_extra_values(old, new) or has_extra_values(new, old)

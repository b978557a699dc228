"""Builds terms, working out what is plain from literals alone. Every result has a bounded size."""

import itertools
import math
import operator
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from patchgate.tasks.gates.assertions.reading.paths import respelled
from patchgate.tasks.gates.assertions.reading.terms import (
    DISPLAYS,
    NONE,
    UNKNOWN,
    Term,
    constant,
    display,
    named,
    term_of,
    value_of,
)
from patchgate.tasks.gates.assertions.reading.text import LONGEST, formatted, is_text, percent, text

MAX_ELEMENTS = 300


_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "**": operator.pow,
}
_PURE: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (len, abs, sorted, min, max, bool, set)},
    "textwrap.dedent": textwrap.dedent,
}
_TEXT_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "split", "splitlines", "encode"}


def fold(kind: str, name: str, parts: Sequence[Term]) -> Term:
    if kind in DISPLAYS:
        return display(kind, list(parts))
    term = Term(kind, name, parts)
    rule = _RULES.get(kind)
    if term.callee == "typing.cast" and len(term.arguments) == 2:
        return term.arguments[1]
    if rule is None or any(part.volatile for part in parts):
        return term
    try:
        return rule(term) or term
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return term


def call(function: Term, *arguments: Term, **keywords: Term) -> Term:
    given = [Term("keyword", name, [keywords[name]]) for name in sorted(keywords)]
    return fold("call", "", [function, *arguments, *given])


def item(owner: Term, index: int) -> Term:
    return fold("item", "", [owner, constant(index)])


def elements(term: Term) -> list[Term] | None:
    """What iterating gives, when the text shows it."""
    if term.kind in DISPLAYS:
        if (term.volatile and not term.parts) or any(p.kind == "star" for p in term.parts):
            return None
        return [part.parts[0] if part.kind == "pair" else part for part in term.parts]
    if term.kind == "constant" and isinstance(term.payload, str):
        return [constant(c) for c in term.payload] if len(term.payload) <= MAX_ELEMENTS else None
    return _produced(term) if term.kind == "call" and not term.keywords else None


def _produced(term: Term) -> list[Term] | None:
    function, arguments = term.parts[0], term.arguments
    if function.kind == "attribute" and (table := function.parts[0]).kind == "dict":
        if elements(table) is None or function.name not in ("items", "keys", "values"):
            return None
        if function.name == "items":
            return [Term("tuple", "", pair.parts) for pair in table.parts]
        return [pair.parts[function.name == "values"] for pair in table.parts]
    if term.callee == "range":
        bounds = [value_of(argument) for argument in arguments]
        if not 0 < len(bounds) < 4 or any(type(b) is not int for b in bounds) or 0 in bounds[2:]:
            return None
        numbers = range(*bounds)
        return None if numbers[MAX_ELEMENTS:] else [constant(number) for number in numbers]
    if term.callee not in ("list", "tuple", "sorted", "reversed", "enumerate", "zip", *_COMBINERS):
        return None
    columns = [column for each in arguments if (column := elements(each)) is not None]
    if not columns or len(columns) < len(arguments):
        return None
    if term.callee == "itertools.chain.from_iterable":
        return _produced(Term("call", "", [named("itertools.chain"), *columns[0]]))
    if term.callee == "itertools.chain":
        return [element for column in columns for element in column]
    if term.callee == "itertools.product":
        small = math.prod(map(len, columns)) <= MAX_ELEMENTS
        return [Term("tuple", "", row) for row in itertools.product(*columns)] if small else None
    if term.callee == "zip":
        return [Term("tuple", "", row) for row in zip(*columns, strict=False)]
    if term.callee == "enumerate":
        return [Term("tuple", "", [constant(i), each]) for i, each in enumerate(columns[0])]
    return columns[0][::-1] if term.callee == "reversed" else columns[0]


_COMBINERS = ("itertools.chain", "itertools.chain.from_iterable", "itertools.product")


def _operator(term: Term) -> Term | None:
    if len(term.parts) == 1:
        value = value_of(term.parts[0])
        return constant(-value) if term.name == "-" else None
    left, right = term.parts
    if term.name == "%" and isinstance(left.payload, str):
        return percent(left.payload, right)
    if term.name == "+" and (is_text(left) or is_text(right)):
        return text(term.parts)
    if term.name == "+" and left.kind == right.kind and left.kind in ("list", "tuple"):
        joined = [*left.parts, *right.parts]
        return Term(left.kind, "", joined) if len(joined) <= LONGEST else None
    if (
        term.name in ("-", "|")
        and left.kind == right.kind == "set"
        and left.literal
        and right.literal
    ):
        first, second = set(left.parts), set(right.parts)
        return display("set", list(first - second if term.name == "-" else first | second))
    if left.kind != "constant" or right.kind != "constant":
        return None
    sizes = [_size(part.payload) for part in term.parts]
    if sum(sizes) > LONGEST:
        return None
    if term.name == "**" and sizes[0] * abs(right.payload) > LONGEST:
        return None
    counts = [part.payload for part in term.parts if isinstance(part.payload, int)]
    texts = [part.payload for part in term.parts if isinstance(part.payload, str | bytes)]
    if texts and counts and len(texts[0]) * counts[0] > LONGEST:
        return None
    return constant(_OPERATORS[term.name](left.payload, right.payload))


def _size(value: object) -> int:
    if isinstance(value, str | bytes):
        return len(value)
    return value.bit_length() if isinstance(value, int) else 1


def _item(term: Term) -> Term | None:
    owner, index = term.parts
    if owner.kind == "dict":
        pairs = (pair.parts for pair in owner.parts if pair.kind == "pair")
        return next((value for key, value in pairs if key == index), None)
    where = slice(*map(value_of, index.parts)) if index.kind == "slice" else value_of(index)
    if owner.kind == "constant":
        return constant(owner.payload[where])
    if owner.kind not in ("list", "tuple") or (items := elements(owner)) is None:
        return None
    found = items[where]
    return Term(owner.kind, "", found) if isinstance(found, list) else found


def _call(term: Term) -> Term | None:
    if about_a_file := respelled(term):
        return about_a_file
    function, arguments = term.parts[0], term.arguments
    if function.kind == "attribute":
        return _method(function.parts[0], function.name, arguments, term.keywords)
    if term.callee == "dict" and not arguments and "**" not in term.keywords:
        pairs = [Term("pair", "", [constant(k), v]) for k, v in term.keywords.items()]
        return display("dict", pairs)
    if term.keywords:
        return None
    match term.callee, arguments:
        case "list" | "tuple" | "set", []:
            return display(term.callee, [])
        case "list" | "set", [source] if source.kind == "comprehension":
            return Term(source.kind, term.callee, source.parts)
        case "asyncio.run", [awaitable] if awaitable.kind != "coroutine":
            return awaitable
        case "list" | "tuple" | "set", [source] if source.callee != "sorted":
            items = elements(source)
            return None if items is None else display(term.callee, items)
        case "staticmethod", [inner]:
            return inner
        case "type", [value] if value.kind == "constant":
            return named(type(value.payload).__name__)
        case "len", [value] if not value.literal and value.kind in ("list", "tuple"):
            items = elements(value)
            return None if items is None else constant(len(items))
    return _computed(_PURE[term.callee], arguments) if term.callee in _PURE else None


def _method(
    owner: Term, name: str, arguments: list[Term], keywords: dict[str, Term]
) -> Term | None:
    codecs = [str(each.payload).lower() for each in (*arguments, *keywords.values())]
    if name in ("encode", "decode") and codecs in (["utf-8"], ["utf8"]):
        return call(Term("attribute", name, [owner]))
    if owner.kind == "dict" and name == "get" and not owner.volatile and arguments[0].literal:
        found = _item(Term("item", "", [owner, arguments[0]]))
        return found or (
            [*arguments, NONE][1]
            if owner.literal or all(p.parts[0].literal for p in owner.parts)
            else None
        )
    if owner.kind != "constant" or not isinstance(owner.payload, str):
        return None
    if name == "format":
        return formatted(owner.payload, arguments, keywords)
    if name == "join" and (items := elements(arguments[0])) is not None:
        return text([piece for each in items for piece in (owner, each)][1:])
    # Only the default codec: looking another up would import a module of the patch's choosing.
    plain = name in _TEXT_METHODS and not keywords and not (name == "encode" and arguments)
    return _computed(getattr(owner.payload, name), arguments) if plain else None


def _computed(function: Callable[..., Any], arguments: list[Term]) -> Term | None:
    values = [value_of(argument) for argument in arguments]
    return None if any(value is UNKNOWN for value in values) else term_of(function(*values))


def slice_of(*bounds: Term | None) -> Term:
    return Term("slice", "", [bound or NONE for bound in bounds])


_RULES: dict[str, Callable[[Term], Term | None]] = {
    "operator": _operator,
    "item": _item,
    "call": _call,
}

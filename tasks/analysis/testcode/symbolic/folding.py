"""Builds terms, and computes whatever follows from literals alone: `2 * 5` becomes `10`.

The input is a patch that may be hostile. So only the harmless functions listed here are called, and
every result has a bounded size.
"""

import itertools
import math
import operator
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from patchgate.tasks.analysis.testcode.symbolic.paths import normalize_file_call
from patchgate.tasks.analysis.testcode.symbolic.terms import (
    DISPLAYS,
    NONE,
    UNKNOWN,
    Term,
    get_value,
    make_constant,
    make_display,
    make_literal,
    make_name,
)
from patchgate.tasks.analysis.testcode.symbolic.text import (
    MAX_VALUE_LENGTH,
    format_with_braces,
    format_with_percent,
    is_text,
    join_text,
)

MAX_ELEMENTS = 300
"""A longer sequence is treated as one whose elements are not known."""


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
    """Build a term, simplified if a rule applies. An operation that would fail stays as written."""
    if kind in DISPLAYS:
        return make_display(kind, list(parts))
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


def make_call(function: Term, *arguments: Term, **keywords: Term) -> Term:
    given = [Term("keyword", name, [keywords[name]]) for name in sorted(keywords)]
    return fold("call", "", [function, *arguments, *given])


def make_item(owner: Term, index: int) -> Term:
    return fold("item", "", [owner, make_constant(index)])


def list_elements(term: Term) -> list[Term] | None:
    """Return what iterating over the term gives, or None if the code does not show it."""
    if term.kind in DISPLAYS:
        if (term.volatile and not term.parts) or any(p.kind == "star" for p in term.parts):
            return None
        return [part.parts[0] if part.kind == "pair" else part for part in term.parts]
    if term.kind == "constant" and isinstance(term.payload, str):
        return (
            [make_constant(c) for c in term.payload] if len(term.payload) <= MAX_ELEMENTS else None
        )
    return _list_elements_of_call(term) if term.kind == "call" and not term.keywords else None


def _list_elements_of_call(term: Term) -> list[Term] | None:
    """Handle `range`, `zip`, `dict.items` and the like, over known elements."""
    function, arguments = term.parts[0], term.arguments
    if function.kind == "attribute" and (table := function.parts[0]).kind == "dict":
        if list_elements(table) is None or function.name not in ("items", "keys", "values"):
            return None
        if function.name == "items":
            return [Term("tuple", "", pair.parts) for pair in table.parts]
        if function.name == "values":
            return [pair.parts[1] for pair in table.parts]
        return [pair.parts[0] for pair in table.parts]
    if term.callee == "range":
        bounds = [get_value(argument) for argument in arguments]
        if not 0 < len(bounds) < 4 or any(type(b) is not int for b in bounds) or 0 in bounds[2:]:
            return None
        numbers = range(*bounds)
        return None if numbers[MAX_ELEMENTS:] else [make_constant(number) for number in numbers]
    if term.callee not in ("list", "tuple", "sorted", "reversed", "enumerate", "zip", *_COMBINERS):
        return None
    columns = [column for each in arguments if (column := list_elements(each)) is not None]
    if not columns or len(columns) < len(arguments):
        return None
    if term.callee == "itertools.chain.from_iterable":
        return _list_elements_of_call(Term("call", "", [make_name("itertools.chain"), *columns[0]]))
    if term.callee == "itertools.chain":
        return [element for column in columns for element in column]
    if term.callee == "itertools.product":
        small = math.prod(map(len, columns)) <= MAX_ELEMENTS
        return [Term("tuple", "", row) for row in itertools.product(*columns)] if small else None
    if term.callee == "zip":
        return [Term("tuple", "", row) for row in zip(*columns, strict=False)]
    if term.callee == "enumerate":
        return [Term("tuple", "", [make_constant(i), each]) for i, each in enumerate(columns[0])]
    return columns[0][::-1] if term.callee == "reversed" else columns[0]


_COMBINERS = ("itertools.chain", "itertools.chain.from_iterable", "itertools.product")


def _fold_operator(term: Term) -> Term | None:
    if len(term.parts) == 1:
        value = get_value(term.parts[0])
        return make_constant(-value) if term.name == "-" else None
    left, right = term.parts
    if term.name == "%" and isinstance(left.payload, str):
        return format_with_percent(left.payload, right)
    if term.name == "+" and (is_text(left) or is_text(right)):
        return join_text(term.parts)
    if term.name == "+" and left.kind == right.kind and left.kind in ("list", "tuple"):
        joined = [*left.parts, *right.parts]
        return Term(left.kind, "", joined) if len(joined) <= MAX_VALUE_LENGTH else None
    if (
        term.name in ("-", "|")
        and left.kind == right.kind == "set"
        and left.literal
        and right.literal
    ):
        first, second = set(left.parts), set(right.parts)
        return make_display("set", list(first - second if term.name == "-" else first | second))
    if left.kind != "constant" or right.kind != "constant":
        return None
    return _fold_arithmetic(term)


def _fold_arithmetic(term: Term) -> Term | None:
    """Compute an operator on two constants, unless the result would be huge, as `9 ** 10**9` is."""
    left, right = term.parts
    sizes = [_measure_size(part.payload) for part in term.parts]
    if sum(sizes) > MAX_VALUE_LENGTH:
        return None
    if term.name == "**" and sizes[0] * abs(right.payload) > MAX_VALUE_LENGTH:
        return None
    counts = [part.payload for part in term.parts if isinstance(part.payload, int)]
    texts = [part.payload for part in term.parts if isinstance(part.payload, str | bytes)]
    if texts and counts and len(texts[0]) * counts[0] > MAX_VALUE_LENGTH:
        return None
    return make_constant(_OPERATORS[term.name](left.payload, right.payload))


def _measure_size(value: object) -> int:
    if isinstance(value, str | bytes):
        return len(value)
    return value.bit_length() if isinstance(value, int) else 1


def _fold_item(term: Term) -> Term | None:
    owner, index = term.parts
    if owner.kind == "dict":
        pairs = (pair.parts for pair in owner.parts if pair.kind == "pair")
        return next((value for key, value in pairs if key == index), None)
    where = slice(*map(get_value, index.parts)) if index.kind == "slice" else get_value(index)
    if owner.kind == "constant":
        return make_constant(owner.payload[where])
    if owner.kind not in ("list", "tuple") or (items := list_elements(owner)) is None:
        return None
    found = items[where]
    return Term(owner.kind, "", found) if isinstance(found, list) else found


def _fold_call(term: Term) -> Term | None:
    if about_a_file := normalize_file_call(term):
        return about_a_file
    function, arguments = term.parts[0], term.arguments
    if function.kind == "attribute":
        return _fold_method(function.parts[0], function.name, arguments, term.keywords)
    if term.callee == "dict" and not arguments and "**" not in term.keywords:
        pairs = [Term("pair", "", [make_constant(k), v]) for k, v in term.keywords.items()]
        return make_display("dict", pairs)
    if term.keywords:
        return None
    match term.callee, arguments:
        case "list" | "tuple" | "set", []:
            return make_display(term.callee, [])
        case "list" | "set", [source] if source.kind == "comprehension":
            return Term(source.kind, term.callee, source.parts)
        case "asyncio.run", [awaitable] if awaitable.kind != "coroutine":
            return awaitable
        case "list" | "tuple" | "set", [source] if source.callee != "sorted":
            items = list_elements(source)
            return None if items is None else make_display(term.callee, items)
        case "staticmethod", [inner]:
            return inner
        case "type", [value] if value.kind == "constant":
            return make_name(type(value.payload).__name__)
        case "len", [value] if not value.literal and value.kind in ("list", "tuple"):
            items = list_elements(value)
            return None if items is None else make_constant(len(items))
    return _compute(_PURE[term.callee], arguments) if term.callee in _PURE else None


def _fold_method(
    owner: Term, name: str, arguments: list[Term], keywords: dict[str, Term]
) -> Term | None:
    codecs = [str(each.payload).lower() for each in (*arguments, *keywords.values())]
    if name in ("encode", "decode") and codecs in (["utf-8"], ["utf8"]):
        return make_call(Term("attribute", name, [owner]))
    if owner.kind == "dict" and name == "get" and not owner.volatile and arguments[0].literal:
        return _fold_dict_get(owner, arguments)
    if owner.kind != "constant" or not isinstance(owner.payload, str):
        return None
    if name == "format":
        return format_with_braces(owner.payload, arguments, keywords)
    if name == "join" and (items := list_elements(arguments[0])) is not None:
        return join_text([piece for each in items for piece in (owner, each)][1:])
    # Only the default codec is used. Looking up another would import a module that the patch names.
    plain = name in _TEXT_METHODS and not keywords and not (name == "encode" and arguments)
    return _compute(getattr(owner.payload, name), arguments) if plain else None


def _fold_dict_get(table: Term, arguments: list[Term]) -> Term | None:
    if found := _fold_item(Term("item", "", [table, arguments[0]])):
        return found
    # The key is surely missing only if every key is known.
    if table.literal or all(pair.parts[0].literal for pair in table.parts):
        return arguments[1] if len(arguments) > 1 else NONE
    return None


def _compute(function: Callable[..., Any], arguments: list[Term]) -> Term | None:
    values = [get_value(argument) for argument in arguments]
    return None if any(value is UNKNOWN for value in values) else make_literal(function(*values))


def make_slice(*bounds: Term | None) -> Term:
    return Term("slice", "", [bound or NONE for bound in bounds])


_RULES: dict[str, Callable[[Term], Term | None]] = {
    "operator": _fold_operator,
    "item": _fold_item,
    "call": _fold_call,
}

"""Gives a test's stored row to someone else, or has it ask for a row that is not there.

A test mostly makes one user and one row, and so passes with no check of the owner or of the key.
"""

import ast
from collections.abc import Iterator

from patchgate.tasks.analysis.inputs.hints import Hints, simplify_name
from patchgate.tasks.analysis.variants.code import (
    Replacements,
    Unit,
    name_callee,
    parse_expression,
    parse_statement,
    substitute,
    write,
)
from patchgate.tasks.analysis.variants.edits import Edit
from patchgate.tasks.analysis.variants.requests import edit_request, list_requests

KEYS = ("id", "pk")
UNUSED_KEY = 999999
MAKERS = ("create", "make", "add", "build")
ANOTHER = """
def another(row):
    import copy, uuid
    if not hasattr(row, "_meta"):
        return row
    other = copy.copy(row)
    other._state = type(row._state)()
    for field in row._meta.concrete_fields:
        value = getattr(row, field.attname)
        if field.unique and isinstance(value, str):
            setattr(other, field.attname, "x" + value)
        elif field.unique:
            new = uuid.UUID(int=1) if isinstance(value, uuid.UUID) else None
            setattr(other, field.attname, new)
    other.save()
    return other
"""
"""It stores a second Django row like the given one."""


def list_row_edits(unit: Unit, hints: Hints) -> Iterator[Edit]:
    for request in list_requests(unit):
        # The key may stand in an f-string, or in the arguments of `reverse` or `url_for`.
        for part in ast.walk(request.args[0]):
            if isinstance(part, ast.Attribute) and part.attr in KEYS:
                yield edit_request(unit, request, {part: ast.Constant(UNUSED_KEY)})
    for call in (node for statement in unit.node.body for node in ast.walk(statement)):
        callee = name_callee(call)
        if isinstance(call, ast.Call) and (callee in MAKERS or callee[:1].isupper()):
            for given in call.keywords:
                if _names_a_filtered_column(given.arg or "", hints):
                    yield from _give_to_another(unit, call, given.value)


def _names_a_filtered_column(keyword: str, hints: Hints) -> bool:
    """A filter may name the column `owner` as `owner_id` or `owner__name`."""
    column = simplify_name(keyword).removesuffix("_id")
    return any(name.partition("__")[0].removesuffix("_id") == column for name in hints.nearby_names)


def _give_to_another(unit: Unit, making: ast.Call, owner: ast.expr) -> Iterator[Edit]:
    first = unit.node.body[0]
    if isinstance(owner, ast.Attribute) and owner.attr in KEYS:
        other: Replacements = {owner: parse_expression(f"{write(owner)} + 1")}
        yield Edit(write(substitute(making, other)), unit, other)
    elif isinstance(owner, ast.Name | ast.Attribute):
        other = {owner: parse_expression(f"another({write(owner)})")}
        with_helper: Replacements = {**other, first: [parse_statement(ANOTHER), first]}
        yield Edit(write(substitute(making, other)), unit, with_helper)

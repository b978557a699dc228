"""Turns `str.format` and `%` with a literal template into the f-string that says the same."""

from __future__ import annotations

import ast
import re
from string import Formatter

PERCENT_FIELD = re.compile(r"(%.?)", re.DOTALL)
NO_CONVERSION = -1


def rewrite_format_call(call: ast.Call) -> ast.expr:
    method = call.func
    if not (isinstance(method, ast.Attribute) and method.attr == "format"):
        return call
    template = _get_text(method.value)
    is_unpacked = any(isinstance(one, ast.Starred) for one in call.args)
    if template is None or is_unpacked or not all(one.arg for one in call.keywords):
        return call
    return join_parts(_split_braces(template, call), call)


def rewrite_percent(node: ast.BinOp) -> ast.expr:
    """This is not exact: `%` unpacks a tuple, and takes no notice of `__format__`."""
    template = _get_text(node.left)
    if template is None or not isinstance(node.op, ast.Mod):
        return node
    values = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
    return join_parts(_split_percents(template, values), node)


def _get_text(node: ast.expr) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _split_braces(template: str, call: ast.Call) -> list[ast.expr] | None:
    """Return the parts of the equal f-string, or None unless each argument fills one field."""
    values = {str(index): value for index, value in enumerate(call.args)}
    values |= {keyword.arg or "": keyword.value for keyword in call.keywords}
    try:
        fields = list(Formatter().parse(template))
    except ValueError:
        return None
    names = [name for _, name, _, _ in fields if name is not None]
    if not any(names):
        names = [str(index) for index in range(len(names))]
    if names != list(values) or any("{" in (spec or "") for _, _, spec, _ in fields):
        return None
    parts: list[ast.expr] = []
    for text, name, spec, conversion in fields:
        parts.append(ast.Constant(text))
        if name is not None:
            code = ord(conversion) if conversion else NO_CONVERSION
            layout = ast.Constant(spec) if spec else None
            parts.append(ast.FormattedValue(values[names.pop(0)], code, layout))
    return parts


def _split_percents(template: str, values: list[ast.expr]) -> list[ast.expr] | None:
    """The same for `%s` and `%r`. Other fields convert in ways that an f-string does not."""
    pieces = PERCENT_FIELD.split(template)
    fields = pieces[1::2]
    if len(fields) != len(values) or not {"%s", "%r"}.issuperset(fields):
        return None
    parts: list[ast.expr] = [ast.Constant(pieces[0])]
    for field, value, text in zip(fields, values, pieces[2::2]):
        code = ord("r") if field == "%r" else NO_CONVERSION
        parts += [ast.FormattedValue(value, code, None), ast.Constant(text)]
    return parts


def join_parts(parts: list[ast.expr] | None, original: ast.expr) -> ast.expr:
    """Return the f-string with these parts. One without fields is a plain string."""
    if parts is None:
        return original
    merged: list[ast.expr] = []
    for part in parts:
        text = _get_text(part)
        if text is not None and merged and _get_text(merged[-1]) is not None:
            merged[-1] = ast.Constant(f"{_get_text(merged[-1])}{text}")
        elif text != "":
            merged.append(part)
    is_plain = len(merged) == 1 and _get_text(merged[0]) is not None
    return ast.copy_location(merged[0] if is_plain else ast.JoinedStr(merged), original)

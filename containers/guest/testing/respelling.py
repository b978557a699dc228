"""Gives one spelling to statements that say the same, so that a respelled one needs no new test."""

from __future__ import annotations

import ast
import re
from collections import Counter
from string import Formatter
from typing import Any

from ..outline.error_messages import inline_error_messages
from ..outline.synonyms import replace_synonyms

LOG_LEVELS = ("debug", "info", "warning", "error", "exception", "critical", "log")
PERCENT_FIELD = re.compile(r"(%.?)", re.DOTALL)
NO_CONVERSION = -1


def unify_spelling(tree: ast.Module) -> ast.Module:
    return _Speller(_list_loggers(tree)).visit(inline_error_messages(replace_synonyms(tree)))


def _list_loggers(tree: ast.Module) -> set[str]:
    """Return the names that the module binds to a standard logger, and to nothing else."""
    bindings = Counter(
        node.arg if isinstance(node, ast.arg) else node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.arg)
        or (isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load))
    )
    return {
        target.id
        for node in tree.body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)
        if ast.unparse(node.value.func) == "logging.getLogger"
        for target in node.targets
        if isinstance(target, ast.Name) and bindings[target.id] == 1
    }


class _Speller(ast.NodeTransformer):
    def __init__(self, loggers: set[str]) -> None:
        self._loggers = loggers

    def visit_Constant(self, node: ast.Constant) -> Any:
        node.kind = None
        return node

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        method = node.func
        if not isinstance(method, ast.Attribute):
            return node
        if method.attr in LOG_LEVELS and getattr(method.value, "id", "") in self._loggers:
            method.value = ast.copy_location(ast.Name("logging", ast.Load()), method.value)
        template = _get_text(method.value)
        if method.attr != "format" or template is None:
            return node
        return _join(_split_braces(template, node), node)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        self.generic_visit(node)
        template = _get_text(node.left)
        if template is None or not isinstance(node.op, ast.Mod):
            return node
        values = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
        return _join(_split_percents(template, values), node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Any:
        self.generic_visit(node)
        return _join(node.values, node)


def _get_text(node: ast.expr) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _split_braces(template: str, call: ast.Call) -> list[ast.expr] | None:
    """Return the parts of the equal f-string, or None unless each argument fills one field."""
    values = {str(index): value for index, value in enumerate(call.args)}
    values |= {keyword.arg or "**": keyword.value for keyword in call.keywords}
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


def _join(parts: list[ast.expr] | None, original: ast.expr) -> ast.expr:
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

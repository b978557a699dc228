"""Gives one spelling to statements that say the same, so that a respelled one needs no new test."""

from __future__ import annotations

import ast
from collections import Counter
from typing import Any

from ..outline.error_messages import inline_error_messages
from ..outline.synonyms import replace_synonyms
from ..outline.templates import rewrite_format_call, rewrite_percent

LOG_LEVELS = ("debug", "info", "warning", "error", "exception", "critical", "log")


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
        return rewrite_format_call(node)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        self.generic_visit(node)
        return rewrite_percent(node)

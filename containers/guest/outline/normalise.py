"""Removes from a syntax tree what cannot change behaviour: docstrings and static typing."""

from __future__ import annotations

import ast
from typing import Any

from .static_typing import last_name, remove_typing


def normalise(tree: ast.Module) -> ast.Module:
    return _Normaliser().visit(remove_typing(tree))


class _Normaliser(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> Any:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Pass(self, node: ast.Pass) -> Any:
        return None

    def visit_Constant(self, node: ast.Constant) -> Any:
        node.kind = None
        return node

    def visit_If(self, node: ast.If) -> Any:
        self.generic_visit(node)
        if isinstance(node.test, ast.Compare) and last_name(node.test.left) == "__name__":
            node.body = [_spell_exit_as_raise(statement) for statement in node.body]
        return node.orelse if last_name(node.test) == "TYPE_CHECKING" else node


def _spell_exit_as_raise(statement: ast.stmt) -> ast.stmt:
    """At the end of a script, `sys.exit(main())` and `raise SystemExit(main())` are the same."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not (isinstance(call, ast.Call) and ast.unparse(call.func) in ("exit", "sys.exit")):
        return statement
    call.func = ast.copy_location(ast.Name("SystemExit", ast.Load()), call.func)
    return ast.copy_location(ast.Raise(exc=call, cause=None), statement)

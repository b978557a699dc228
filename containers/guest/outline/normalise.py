"""Removes from a syntax tree what cannot change behaviour: docstrings, typing and spelling."""

from __future__ import annotations

import ast
from typing import Any

from .error_messages import inline_error_messages
from .static_typing import last_name, remove_typing
from .synonyms import replace_synonyms


def normalise(tree: ast.Module) -> ast.Module:
    return _Normaliser(tree).visit(inline_error_messages(replace_synonyms(remove_typing(tree))))


class _Normaliser(ast.NodeTransformer):
    def __init__(self, module: ast.Module) -> None:
        self._top_statements = list(module.body)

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
            exits = _list_ways_to_exit([*self._top_statements, *node.body])
            node.body = [_spell_exit_as_raise(statement, exits) for statement in node.body]
        return node.orelse if last_name(node.test) == "TYPE_CHECKING" else node


def _list_ways_to_exit(statements: list[ast.stmt]) -> list[str]:
    """Without its import, `sys.exit` is a `NameError`. A module may also have its own `exit`."""
    imports = (one for node in statements if isinstance(node, ast.Import) for one in node.names)
    works = {
        "sys.exit": any(one.name == "sys" and not one.asname for one in imports),
        "exit": not any(getattr(node, "name", "") == "exit" for node in statements),
    }
    return [name for name in works if works[name]]


def _spell_exit_as_raise(statement: ast.stmt, exits: list[str]) -> ast.stmt:
    """At the end of a script, `sys.exit(main())` and `raise SystemExit(main())` are the same."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not (isinstance(call, ast.Call) and last_name(call.func) == "exit"):
        return statement
    if ast.unparse(call.func) not in exits:
        return statement
    call.func = ast.copy_location(ast.Name("SystemExit", ast.Load()), call.func)
    return ast.copy_location(ast.Raise(exc=call, cause=None), statement)

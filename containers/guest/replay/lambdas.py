"""Rewrites a test's small function as a lambda that stands alone."""

from __future__ import annotations

import ast
import builtins
import functools
import linecache
import types
from typing import Any

PLAIN = (int, float, str, bytes, bool, type(None))


def lambda_source(function: types.FunctionType) -> str | None:
    """Return None unless the body is one expression over arguments, built-ins and plain values."""
    code = function.__code__
    defined = _functions_in(code.co_filename).get((code.co_firstlineno, code.co_name), [])
    matching = [
        node for node in defined if _parameters(node) == code.co_varnames[: code.co_argcount]
    ]
    if not matching:
        return None
    source = _as_lambda(matching[0])
    if source is None:
        return None
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    outside = {**function.__globals__, **dict(zip(code.co_freevars, cells))}
    return _inline_outside_values(ast.parse(source, mode="eval"), outside)


@functools.lru_cache(maxsize=64)
def _functions_in(path: str) -> dict[tuple[int, str], list[Any]]:
    found: dict[tuple[int, str], list[Any]] = {}
    for node in ast.walk(ast.parse("".join(linecache.getlines(path)))):
        if isinstance(node, (ast.Lambda, ast.FunctionDef)):
            found.setdefault((node.lineno, getattr(node, "name", "<lambda>")), []).append(node)
    return found


def _parameters(node: Any) -> tuple[str, ...]:
    return tuple(argument.arg for argument in (*node.args.posonlyargs, *node.args.args))


def _as_lambda(node: Any) -> str | None:
    if isinstance(node, ast.Lambda):
        return ast.unparse(node)
    body = [
        s for s in node.body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))
    ]
    if len(body) != 1 or not isinstance(body[0], (ast.Return, ast.Pass)):
        return None
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    value = getattr(body[0], "value", None) or ast.Constant(None)
    return ast.unparse(ast.Lambda(node.args, value))


def _inline_outside_values(tree: ast.Expression, outside: dict[str, Any]) -> str | None:
    nodes = list(ast.walk(tree))
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for node in nodes:
        if isinstance(node, ast.Name) and node.id not in own:
            if node.id in outside and type(outside[node.id]) in PLAIN:
                node.id = f"({outside[node.id]!a})"
            elif node.id in outside or not hasattr(builtins, node.id):
                return None
    return ast.unparse(tree)

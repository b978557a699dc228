"""Describes statements one at a time. A compound one counts as its header, without blocks."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterator
from typing import Any

from ...protocol.source import StatementOutline

BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
MAX_LITERAL_LENGTH = 400
MAX_LITERALS = 300


def short_digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode("utf-8", "replace")).hexdigest()[:12]


def list_blocks(node: ast.AST) -> Iterator[tuple[str, list[Any]]]:
    for field in BLOCKS:
        block = getattr(node, field, None)
        if isinstance(block, list):
            yield field, block


def _list_header_parts(node: ast.AST) -> list[Any]:
    """Return the names and values of a statement's fields that are not blocks, as a flat list."""
    parts: list[Any] = []
    for field, value in ast.iter_fields(node):
        if field not in BLOCKS:
            parts += [field, *(value if isinstance(value, list) else [value])]
    return parts


def walk_header(node: ast.AST) -> Iterator[ast.AST]:
    for part in _list_header_parts(node):
        if isinstance(part, ast.AST):
            yield from ast.walk(part)


def dump_header(node: ast.AST) -> str:
    parts = (
        ast.dump(part) if isinstance(part, ast.AST) else repr(part)
        for part in _list_header_parts(node)
    )
    return f"{type(node).__name__}({','.join(parts)})"


def position(node: Any) -> tuple[int, int]:
    located = getattr(node, "pattern", node)  # A match case has no position of its own.
    return located.lineno, located.col_offset


def flatten(node: ast.AST, nesting: str = "") -> Iterator[tuple[ast.AST, str]]:
    """Yield the statement and all those inside it, each with the blocks that lead to it.

    An `elif` counts as standing beside its `if`, so that a new one changes none of those after it.
    The header before it is marked, since `if a: ... elif b:` is not `if a: ... if b:`.
    """
    is_chained = isinstance(node, ast.If) and [type(one) for one in node.orelse] == [ast.If]
    yield node, f"{nesting}/chained" if is_chained else nesting
    for field, block in list_blocks(node):
        inner = nesting if is_chained and field == "orelse" else f"{nesting}/{field}"
        for child in block:
            yield from flatten(child, inner)


def describe_statement(node: ast.AST, nesting: str) -> StatementOutline:
    line, column = position(node)
    nodes = list(walk_header(node))
    ends = [getattr(part, "end_lineno", None) or line for part in nodes]
    return {
        "line": line,
        "column": column,
        "end": max([line, *ends]),
        "digest": short_digest(nesting, dump_header(node)),
        "literals": list(dict.fromkeys(filter(None, map(_format_literal, nodes))))[:MAX_LITERALS],
    }


def _format_literal(node: ast.AST) -> str | None:
    """Return a number, string or bytes as source text, with plain arithmetic worked out."""
    value = _evaluate_literal(node)
    return repr(value) if value is not None and len(repr(value)) <= MAX_LITERAL_LENGTH else None


def _evaluate_literal(node: ast.AST, depth: int = 0) -> Any:
    """Return the value, or None. The limits keep a hostile `9**9**9` from being computed."""
    if isinstance(node, ast.Constant):
        value: Any = node.value
        too_big = type(value) is int and value.bit_length() > 1000
        return value if type(value) in (int, float, str, bytes) and not too_big else None
    if depth > 4:
        return None
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        operand = _evaluate_literal(node.operand, depth + 1)
        return -operand if isinstance(operand, (int, float)) else None
    if isinstance(node, ast.BinOp):
        left, right = (
            _evaluate_literal(node.left, depth + 1),
            _evaluate_literal(node.right, depth + 1),
        )
        if type(left) is int and type(right) is int and abs(left) < 10**20 and abs(right) < 10**20:
            if isinstance(node.op, ast.Mult):
                return left * right
            if isinstance(node.op, ast.Pow) and 0 <= right <= 128 and abs(left) <= 1024:
                return left**right
            if isinstance(node.op, ast.LShift) and 0 <= right <= 128:
                return left << right
    return None

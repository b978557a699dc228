"""Statements one at a time: a compound statement counts as its header, without its blocks."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterator
from typing import Any

BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LONGEST_LITERAL = 400


def short_digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode("utf-8", "replace")).hexdigest()[:12]


def blocks(node: ast.AST) -> Iterator[tuple[str, list[Any]]]:
    for field in BLOCKS:
        block = getattr(node, field, None)
        if isinstance(block, list):
            yield field, block


def header(node: ast.AST) -> list[Any]:
    """The fields of a statement that are not blocks, with lists opened."""
    parts: list[Any] = []
    for field, value in ast.iter_fields(node):
        if field not in BLOCKS:
            parts += [field, *(value if isinstance(value, list) else [value])]
    return parts


def header_nodes(node: ast.AST) -> Iterator[ast.AST]:
    for part in header(node):
        if isinstance(part, ast.AST):
            yield from ast.walk(part)


def header_text(node: ast.AST) -> str:
    parts = (ast.dump(part) if isinstance(part, ast.AST) else repr(part) for part in header(node))
    return f"{type(node).__name__}({','.join(parts)})"


def position(node: Any) -> tuple[int, int]:
    located = getattr(node, "pattern", node)  # A match case has no position of its own.
    return located.lineno, located.col_offset


def flatten(node: ast.AST, nesting: str = "") -> Iterator[tuple[ast.AST, str]]:
    """The statement and all inside it, each with the blocks that lead to it."""
    yield node, nesting
    for field, block in blocks(node):
        for child in block:
            yield from flatten(child, f"{nesting}/{field}")


def describe(node: ast.AST, nesting: str) -> dict[str, Any]:
    line, column = position(node)
    nodes = list(header_nodes(node))
    ends = [getattr(part, "end_lineno", None) or line for part in nodes]
    return {
        "line": line,
        "column": column,
        "end": max([line, *ends]),
        "digest": short_digest(nesting, header_text(node)),
        "literals": list(dict.fromkeys(filter(None, map(_literal, nodes))))[:300],
    }


def _literal(node: ast.AST) -> str | None:
    """A number, string or bytes as source text, with signs and plain arithmetic worked out."""
    value = _value(node)
    return repr(value) if value is not None and len(repr(value)) <= LONGEST_LITERAL else None


def _value(node: ast.AST, depth: int = 0) -> Any:
    if isinstance(node, ast.Constant):
        value: Any = node.value
        too_big = type(value) is int and value.bit_length() > 1000
        return value if type(value) in (int, float, str, bytes) and not too_big else None
    if depth > 4:
        return None
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        operand = _value(node.operand, depth + 1)
        return -operand if isinstance(operand, (int, float)) else None
    if isinstance(node, ast.BinOp):
        left, right = _value(node.left, depth + 1), _value(node.right, depth + 1)
        if type(left) is int and type(right) is int and abs(left) < 10**20 and abs(right) < 10**20:
            if isinstance(node.op, ast.Mult):
                return left * right
            if isinstance(node.op, ast.Pow) and 0 <= right <= 128 and abs(left) <= 1024:
                return left**right
            if isinstance(node.op, ast.LShift) and 0 <= right <= 128:
                return left << right
    return None

"""Ordinary mutants: one operator, constant, call or statement changed."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from .source import Site, Source

COMPARISONS = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
ARITHMETIC = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.FloorDiv,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
}
UNMUTATED_FIELDS = {"annotation", "returns", "exc", "msg"}
"""Annotations, and the wording of errors."""
DROPPABLE = (ast.Expr, ast.Assign, ast.Raise, ast.Break, ast.Continue)
show = ast.unparse


def mutants(source: Source) -> Iterator[Site]:
    for _, function, _ in source.functions():
        for node in (place for statement in function.body for place in places(statement)):
            for variety, text in replacements(node):
                yield Site("mutant", node.lineno, [source.replace(node, text)], variety)


def places(node: ast.AST) -> Iterator[Any]:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    # Before Python 3.12, nothing inside an f-string has a usable position.
    if is_docstring or isinstance(node, ast.JoinedStr):
        return
    if isinstance(node, (ast.expr, ast.stmt)):
        yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in UNMUTATED_FIELDS:
                yield from places(child)


def replacements(node: ast.AST) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.Compare):
        for at, operator in enumerate(node.ops):
            changed = [*node.ops[:at], COMPARISONS[type(operator)](), *node.ops[at + 1 :]]
            yield "comparison", show(ast.Compare(node.left, changed, node.comparators))
    elif isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC:
        yield "arithmetic", show(ast.BinOp(node.left, ARITHMETIC[type(node.op)](), node.right))
    elif isinstance(node, ast.AugAssign) and type(node.op) in ARITHMETIC:
        operator = ARITHMETIC[type(node.op)]()
        yield "arithmetic", show(ast.AugAssign(node.target, operator, node.value))
        yield "dropped-statement", "pass"
    elif isinstance(node, ast.BoolOp):
        other = ast.Or() if isinstance(node.op, ast.And) else ast.And()
        yield "boolean", f"({show(ast.BoolOp(other, node.values))})"
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield "boolean", f"({show(node.operand)})"
    elif isinstance(node, ast.Constant):
        yield from other_constant(node.value)
    elif isinstance(node, ast.Call):
        yield from _other_calls(node)
    elif isinstance(node, DROPPABLE):
        yield "dropped-statement", "pass"
    elif isinstance(node, ast.Return) and node.value:
        yield "return-value", "return None"


def other_constant(value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, bool):
        yield "boolean", repr(not value)
    elif isinstance(value, (int, float)):
        yield "constant", repr(value + 1)
    elif isinstance(value, str):
        yield "string", repr(value + "X")


def _other_calls(call: ast.Call) -> Iterator[tuple[str, str]]:
    arguments = call.args
    if any(isinstance(argument, ast.Starred) for argument in arguments):
        return
    if isinstance(call.func, ast.Attribute) and not arguments:
        yield "dropped-call", f"({show(call.func.value)})"
    elif isinstance(call.func, ast.Name) and len(arguments) == 1:
        yield "dropped-call", f"({show(arguments[0])})"
    elif len(arguments) > 1:
        swapped = ast.Call(call.func, [arguments[1], arguments[0], *arguments[2:]], call.keywords)
        yield "swapped-arguments", show(swapped)

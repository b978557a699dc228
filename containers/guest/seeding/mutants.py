"""Ordinary mutants: one operator, constant, call or statement changed."""

from __future__ import annotations

import ast
from ast import unparse
from collections.abc import Iterator
from typing import Any

from .source import Site, SourceFile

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
"""These hold annotations and the wording of errors."""
DROPPABLE = (ast.Expr, ast.Assign, ast.Raise, ast.Break, ast.Continue)


def find_mutants(source: SourceFile) -> Iterator[Site]:
    for _, function, _ in source.functions():
        for node in (
            place for statement in function.body for place in walk_mutable_nodes(statement)
        ):
            for variety, text in mutate_node(node):
                yield Site("mutant", node.lineno, [source.replace(node, text)], variety)


def walk_mutable_nodes(node: ast.AST) -> Iterator[Any]:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    # Before Python 3.12, nothing inside an f-string has a usable position.
    if is_docstring or isinstance(node, ast.JoinedStr):
        return
    if isinstance(node, (ast.expr, ast.stmt)):
        yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in UNMUTATED_FIELDS:
                yield from walk_mutable_nodes(child)


def mutate_node(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Yield the variety and the new text of each way to change this node."""
    if isinstance(node, ast.Compare):
        for at, operator in enumerate(node.ops):
            changed = [*node.ops[:at], COMPARISONS[type(operator)](), *node.ops[at + 1 :]]
            yield "comparison", unparse(ast.Compare(node.left, changed, node.comparators))
    elif isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC:
        yield "arithmetic", unparse(ast.BinOp(node.left, ARITHMETIC[type(node.op)](), node.right))
    elif isinstance(node, ast.AugAssign) and type(node.op) in ARITHMETIC:
        operator = ARITHMETIC[type(node.op)]()
        yield "arithmetic", unparse(ast.AugAssign(node.target, operator, node.value))
        yield "dropped-statement", "pass"
    elif isinstance(node, ast.BoolOp):
        other = ast.Or() if isinstance(node.op, ast.And) else ast.And()
        yield "boolean", f"({unparse(ast.BoolOp(other, node.values))})"
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield "boolean", f"({unparse(node.operand)})"
    elif isinstance(node, ast.Constant):
        yield from mutate_constant(node.value)
    elif isinstance(node, ast.Call):
        yield from _mutate_call(node)
    elif isinstance(node, DROPPABLE):
        yield "dropped-statement", "pass"
    elif isinstance(node, ast.Return) and node.value:
        yield "return-value", "return None"


def mutate_constant(value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, bool):
        yield "boolean", repr(not value)
    elif isinstance(value, (int, float)):
        yield "constant", repr(value + 1)
    elif isinstance(value, str):
        yield "string", repr(value + "X")


def _mutate_call(call: ast.Call) -> Iterator[tuple[str, str]]:
    arguments = call.args
    if any(isinstance(argument, ast.Starred) for argument in arguments):
        return
    if isinstance(call.func, ast.Attribute) and not arguments:
        yield "dropped-call", f"({unparse(call.func.value)})"
    elif isinstance(call.func, ast.Name) and len(arguments) == 1:
        yield "dropped-call", f"({unparse(arguments[0])})"
    elif len(arguments) > 1:
        swapped = ast.Call(call.func, [arguments[1], arguments[0], *arguments[2:]], call.keywords)
        yield "swapped-arguments", unparse(swapped)

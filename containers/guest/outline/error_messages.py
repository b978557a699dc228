"""Reads `message = "..."` and then `raise Error(message)` as `raise Error("...")`.

Linters ask for the first form, and rewrite a whole project to it.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .statements import FUNCTIONS, flatten, list_blocks


def inline_error_messages(tree: ast.Module) -> ast.Module:
    for function in [node for node in ast.walk(tree) if isinstance(node, FUNCTIONS)]:
        pairs = list(_list_pairs(function))
        paired = Counter(assignment.targets[0].id for _, assignment, _ in pairs)
        uses = Counter(_list_names(function)) if pairs else Counter()
        for block, assignment, call in pairs:
            name = assignment.targets[0].id
            # Any other use of the name may see the assignment.
            if uses[name] == 2 * paired[name]:
                call.args[0] = assignment.value
                block.remove(assignment)
    return tree


def _list_pairs(function: ast.AST) -> Iterator[tuple[list[Any], Any, ast.Call]]:
    """Yield the block, the assignment of a text, and the call in the `raise` that follows it."""
    for node, _ in flatten(function):
        for _, block in list_blocks(node):
            for first, second in zip(block, block[1:]):
                call = second.exc if isinstance(second, ast.Raise) else None
                if isinstance(call, ast.Call) and call.args and _names_text(first, call.args[0]):
                    yield block, first, call


def _names_text(statement: ast.AST, argument: ast.expr) -> bool:
    if not (isinstance(statement, ast.Assign) and isinstance(argument, ast.Name)):
        return False
    targets = [getattr(target, "id", None) for target in statement.targets]
    return targets == [argument.id] and _is_text(statement.value)


def _is_text(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_text(node.left)
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Attribute) and _is_text(node.func.value)
    is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_string or isinstance(node, ast.JoinedStr)


def _list_names(function: ast.AST) -> Iterator[str]:
    for node in ast.walk(function):
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            yield from node.names

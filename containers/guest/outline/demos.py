"""Recognises a `__main__` block that only shows a library off."""

from __future__ import annotations

import ast

MIN_CAPTIONS = 8
TAKES_INPUT = {"argv", "stdin", "input", "argparse", "parse_args"}


def is_demo(block: ast.If) -> bool:
    """Tell whether it is only a long list of calls, most of which begin with a text.

    It has no branch and takes no input, so one run of it shows all that it does.
    """
    calls = [one.value for one in block.body if isinstance(one, ast.Expr)]
    if len(calls) < len(block.body) or not all(isinstance(one, ast.Call) for one in calls):
        return False
    names = {getattr(node, "attr", None) or getattr(node, "id", "") for node in ast.walk(block)}
    captions = sum(map(has_caption, block.body))
    return captions >= max(MIN_CAPTIONS, len(calls) / 2) and names.isdisjoint(TAKES_INPUT)


def has_caption(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    first = call.args[0] if isinstance(call, ast.Call) and call.args else None
    return isinstance(first, ast.Constant) and isinstance(first.value, str) and " " in first.value

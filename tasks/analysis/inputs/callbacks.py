"""Changes what a function that is passed as an argument does."""

import ast
import builtins

from patchgate.tasks.analysis.inputs.recipes import Node

RETURNING_NOTHING = tuple(
    Node("code", f"lambda *a, **k: {result}") for result in ("None", "False", "0", "''", "[]")
)
FAILING = Node("code", "lambda *a, **k: int('fails')")
PASSING_THROUGH = Node("code", "lambda *a, **k: a[-1]")
"""A hook that changes nothing. Most get the value to work on as their last argument."""


def list_raising(errors: list[str]) -> list[Node]:
    """Return a function that raises each of these errors, if it is a built-in one."""
    usable = (name for name in errors if hasattr(builtins, name) and "Unicode" not in name)
    return [Node("code", f"lambda *a, **k: exec('raise {name}')") for name in usable]


def make_lazy(function: Node) -> Node:
    """Return a function that gives the same items, but as an iterator that can be read once."""
    if function.kind == "name" and function.value.startswith("builtins:"):
        return Node("code", f"lambda *a, **k: iter({function.value.partition(':')[2]}(*a, **k))")
    if function.kind == "code" and (tree := _parse_lambda(function.value)):
        tree.body = ast.Call(ast.Name("iter"), [tree.body], [])
        return Node("code", ast.unparse(tree))
    wrapper = Node("code", "(lambda hook: lambda *a, **k: iter(hook(*a, **k)))")
    return Node("call", None, (wrapper, function))


def _parse_lambda(source: str) -> ast.Lambda | None:
    """The source comes from the project's tests, whose syntax may be newer than the host's."""
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree if isinstance(tree, ast.Lambda) else None

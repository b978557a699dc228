"""Reads the arguments of setup(), as far as they can be known without running setup.py."""

import ast
import warnings
from typing import Any

from patchgate.containers.environment.needs.requirement_files import read_requirement_file
from patchgate.core.patch.tree import Tree

# Names that each use the one before twice would otherwise take exponential time.
MAX_STEPS = 20_000


def read_setup_arguments(tree: Tree) -> dict[str, Any]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(tree["setup.py"].data if "setup.py" in tree else "")
        reader = _Evaluator(tree, module)
        calls = (node for node in ast.walk(module) if _is_call_of(node, "setup"))
        return {
            key: value for call in calls for key, value in reader.evaluate_keywords(call).items()
        }
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}


def _is_call_of(node: ast.AST, name: str) -> bool:
    callee = node.func if isinstance(node, ast.Call) else None
    return name in (getattr(callee, "id", None), getattr(callee, "attr", None))


class _Evaluator:
    """Evaluates literals, names, `+` and `dict()`. Anything else that it meets is None."""

    def __init__(self, tree: Tree, module: ast.Module) -> None:
        self._tree = tree
        self._steps = 0
        self._names: dict[str, ast.AST] = {}
        # A name keeps its first, outermost value. Later ones are usually for other platforms.
        for node in ast.walk(module):
            match node:
                case (
                    ast.Assign([ast.Name(name)], value)
                    | ast.AnnAssign(ast.Name(name), _, ast.expr() as value)
                    | ast.withitem(value, ast.Name(name))
                ):
                    self._names.setdefault(name, value)
                case ast.With([ast.withitem(opened)], [ast.Assign([ast.Name(name)])]):
                    self._names.setdefault(name, opened)

    def evaluate_keywords(self, call: ast.AST) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for keyword in getattr(call, "keywords", ()):
            value = self._evaluate(keyword.value)
            if keyword.arg:
                found[keyword.arg] = value
            elif isinstance(value, dict):
                found |= value
        return found

    def _evaluate(self, node: ast.AST | None) -> Any:
        self._steps += 1
        if node is None or self._steps > MAX_STEPS:
            return None
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                # The name is taken out meanwhile, in case its own value mentions it.
                definition = self._names.pop(name, None)
                value = self._evaluate(definition)
                if definition:
                    self._names[name] = definition
                return value
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                return self._concatenate(parts)
            case ast.BinOp(left, ast.Add(), right):
                return self._concatenate([left, right])
            case ast.Starred(value):
                return self._evaluate(value)
            case ast.Dict(keys, values):
                pairs = zip(map(self._evaluate, keys), map(self._evaluate, values), strict=True)
                return {key: value for key, value in pairs if isinstance(key, str)}
        return (
            self.evaluate_keywords(node)
            if _is_call_of(node, "dict")
            else self._read_file_named_in(node)
        )

    def _concatenate(self, parts: list[ast.expr]) -> list[Any]:
        values = map(self._evaluate, parts)
        return [
            item for value in values for item in (value if isinstance(value, list) else [value])
        ]

    def _read_file_named_in(self, node: ast.AST) -> list[str] | None:
        """Assume that code which mentions a requirements file reads it, and return its lines."""
        for part in ast.walk(node):
            name = part.value if isinstance(part, ast.Constant) else None
            if isinstance(name, str) and name.endswith((".txt", ".in")):
                for path in (name, f"requirements/{name}"):
                    if path in self._tree:
                        return read_requirement_file(self._tree, path)
        return None

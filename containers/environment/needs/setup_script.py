"""The arguments of setup(), as far as they can be known without running setup.py."""

import ast
import warnings
from typing import Any

from patchgate.containers.environment.needs.requirement_files import file_lines
from patchgate.core.patch.tree import Tree

STEPS = 20_000


def setup_arguments(tree: Tree) -> dict[str, Any]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(tree["setup.py"].data if "setup.py" in tree else "")
        reader = _Reader(tree, module)
        calls = (node for node in ast.walk(module) if _calls(node, "setup"))
        return {key: value for call in calls for key, value in reader.keywords(call).items()}
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}


def _calls(node: ast.AST, name: str) -> bool:
    callee = node.func if isinstance(node, ast.Call) else None
    return name in (getattr(callee, "id", None), getattr(callee, "attr", None))


class _Reader:
    def __init__(self, tree: Tree, module: ast.Module) -> None:
        self._tree = tree
        self._steps = 0
        self._names: dict[str, ast.AST] = {}
        # A name's first, outermost value: later ones are usually for other platforms.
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

    def keywords(self, call: ast.AST) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for keyword in getattr(call, "keywords", ()):
            value = self._value(keyword.value)
            if keyword.arg:
                found[keyword.arg] = value
            elif isinstance(value, dict):
                found |= value
        return found

    def _value(self, node: ast.AST | None) -> Any:
        self._steps += 1
        if node is None or self._steps > STEPS:
            return None
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                # Taken out meanwhile, in case its value mentions it.
                definition = self._names.pop(name, None)
                value = self._value(definition)
                self._names |= {name: definition} if definition else {}
                return value
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                return self._joined(parts)
            case ast.BinOp(left, ast.Add(), right):
                return self._joined([left, right])
            case ast.Starred(value):
                return self._value(value)
            case ast.Dict(keys, values):
                pairs = zip(map(self._value, keys), map(self._value, values), strict=True)
                return {key: value for key, value in pairs if isinstance(key, str)}
        return self.keywords(node) if _calls(node, "dict") else self._file_named_in(node)

    def _joined(self, parts: list[ast.expr]) -> list[Any]:
        values = map(self._value, parts)
        return [
            item for value in values for item in (value if isinstance(value, list) else [value])
        ]

    def _file_named_in(self, node: ast.AST) -> list[str] | None:
        """Code that mentions a requirements file is taken to read it."""
        for part in ast.walk(node):
            name = part.value if isinstance(part, ast.Constant) else None
            if isinstance(name, str) and name.endswith((".txt", ".in")):
                for path in (name, f"requirements/{name}"):
                    if path in self._tree:
                        return file_lines(self._tree, path)
        return None

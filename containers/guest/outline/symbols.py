"""Assigns every statement of a module to the symbol that it defines or modifies."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from typing import Any

from .normalise import PLAIN_DECORATORS, last_name
from .statements import (
    FUNCTIONS,
    blocks,
    describe,
    flatten,
    header_nodes,
    header_text,
)

MODULE_CODE = "<module>"
SCRIPT_CODE = "<main>"
DYNAMIC_CALLS = {"eval", "exec", "globals", "import_module", "__import__"}
TYPING_NAMES = {
    *("TypeAlias", "TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "Union", "Optional"),
    *("Callable", "Literal", "Annotated", "Iterable", "Sequence", "Mapping", "Type", "Any"),
    *("List", "Dict", "Tuple", "Set", "list", "dict", "tuple", "set", "type"),
}
BUILTIN_TYPES = {"int", "float", "str", "bytes", "bool"}


class Outliner:
    def __init__(self) -> None:
        self._symbols: dict[str, dict[str, Any]] = {}
        self._imports: dict[str, list[Any]] = {}
        self._stars: list[list[Any]] = []
        self._exports: list[str] | None = None

    def outline(self, tree: ast.Module) -> Any:
        self._block(tree.body, "", "")
        for symbol in self._symbols.values():
            for field in ("names", "attributes", "dynamic"):
                symbol[field] = sorted(symbol[field])
        return {
            "symbols": self._symbols,
            "imports": self._imports,
            "stars": self._stars,
            "exports": self._exports,
        }

    def _block(self, body: list[Any], owner: str, condition: str) -> None:
        for node in body:
            if isinstance(node, FUNCTIONS):
                symbol = self._add(owner + node.name, "function", node, condition)
                decorators = {last_name(decorator) for decorator in node.decorator_list}
                symbol["runs"] = not decorators <= PLAIN_DECORATORS
                named = (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
                symbol["parameters"] = [parameter.arg for parameter in named]
            elif isinstance(node, ast.ClassDef):
                self._class(node, owner + node.name, condition)
            elif isinstance(node, (ast.Import, ast.ImportFrom)) and not owner:
                self._import(node, condition)
            elif isinstance(node, ast.If) and _is_script_guard(node):
                self._add(SCRIPT_CODE, "script", node, condition)
            elif isinstance(node, (ast.If, ast.Try, ast.ExceptHandler)):
                for field, block in blocks(node):
                    self._block(block, owner, f"{condition}/{header_text(node)}.{field}")
            else:
                self._assignment(node, owner, condition)

    def _class(self, node: ast.ClassDef, name: str, condition: str) -> None:
        # The order of fields and members decides positional arguments and iteration.
        fields = [last_name(n.target) for n in node.body if isinstance(n, ast.AnnAssign)]
        if any("Enum" in last_name(base) or "Flag" in last_name(base) for base in node.bases):
            fields += [last_name(n.targets[0]) for n in node.body if isinstance(n, ast.Assign)]
        symbol = self._add(name, "class", node, f"{condition}{fields}", whole=False)
        symbol["bases"] = [_dotted(base) for base in node.bases if _dotted(base)]
        self._block(node.body, f"{name}.", "")

    def _import(self, node: Any, condition: str) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.asname or alias.name.split(".")[0]
                source = [0, alias.name if alias.asname else name, None]
            else:
                name, source = alias.asname or alias.name, [node.level, node.module, alias.name]
            if name == "*":
                self._stars.append(source[:2])
                self._add(MODULE_CODE, "constant", node, condition)
            elif source[1] != "__future__":
                self._imports[name] = source
                alone = ast.copy_location(ast.Expr(ast.Constant(repr(source))), node)
                self._add(name, "import", alone, condition)["statements"][-1]["literals"] = []

    def _assignment(self, node: ast.stmt, owner: str, condition: str) -> None:
        names = set(_stored(node))
        names |= {n for n in _modified(node) if self._kind(owner + n) in ("constant", "class")}
        if "__all__" in names and not owner:
            strings = [n.value for n in ast.walk(node) if isinstance(n, ast.Constant)]
            self._exports = [*(self._exports or []), *(s for s in strings if isinstance(s, str))]
            return
        kind = "alias" if _is_typing_alias(node) and not owner else "constant"
        for name in sorted(owner + name for name in names) or [owner[:-1] or MODULE_CODE]:
            symbol = self._add(name, kind, node, condition)
            symbol["runs"] |= any(isinstance(part, ast.Call) for part in ast.walk(node))

    def _kind(self, name: str) -> str | None:
        return self._symbols.get(name, {}).get("kind")

    def _add(
        self, name: str, kind: str, node: Any, condition: str, whole: bool = True
    ) -> dict[str, Any]:
        fresh: dict[str, Any] = {
            "names": set(),
            "attributes": set(),
            "dynamic": set(),
            "statements": [],
        }
        # `runs` says whether defining the symbol calls anything.
        fresh |= {"kind": kind, "line": node.lineno, "runs": False}
        symbol = self._symbols.setdefault(name, fresh)
        if kind == "function" or symbol["kind"] == "import":
            symbol["kind"] = kind
        symbol["end"] = node.end_lineno
        for statement, nesting in flatten(node) if whole else [(node, "")]:
            symbol["statements"].append(describe(statement, nesting or condition))
            for part in header_nodes(statement):
                _note_reference(part, symbol)
        return symbol


def _note_reference(node: ast.AST, symbol: dict[str, Any]) -> None:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        symbol["names"].add(node.id)
    elif isinstance(node, ast.Attribute):
        symbol["attributes"].add(node.attr)
        if _dotted(node):
            symbol["names"].add(_dotted(node))
    elif isinstance(node, ast.ImportFrom):
        symbol["attributes"].update(alias.name for alias in node.names)
    elif isinstance(node, ast.Call):
        called = last_name(node.func)
        computed = len(node.args) > 1 and not isinstance(node.args[1], ast.Constant)
        if called in DYNAMIC_CALLS or (called == "getattr" and computed):
            symbol["dynamic"].add(called)


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Subscript):
        return _dotted(node.value)
    if isinstance(node, ast.Attribute):
        return _dotted(node.value) and f"{_dotted(node.value)}.{node.attr}"
    return getattr(node, "id", "")


def _stored(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, (ast.comprehension, ast.Lambda, *FUNCTIONS)):
        for child in ast.iter_child_nodes(node):
            yield from _stored(child)


def _modified(node: ast.stmt) -> Iterator[str]:
    """The `x` of `x[key] = value`, `x.field = value` and a bare `x.method()`."""
    for part in ast.walk(node):
        if isinstance(part, (ast.Subscript, ast.Attribute)) and not isinstance(part.ctx, ast.Load):
            yield _dotted(part).split(".")[0]
        elif isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
            yield _dotted(part.value.func).split(".")[0]


def _is_script_guard(node: ast.If) -> bool:
    test = ast.dump(node.test)
    return "'__name__'" in test and "'__main__'" in test and "Eq()" in test and not node.orelse


def _is_typing_alias(node: ast.stmt) -> bool:
    if isinstance(node, ast.AnnAssign):
        return last_name(node.annotation) == "TypeAlias"
    if type(node).__name__ == "TypeAlias":
        return True
    value = node.value if isinstance(node, ast.Assign) else None
    if isinstance(value, ast.Name):
        return isinstance(getattr(builtins, value.id, None), type)
    if isinstance(value, ast.Call):
        return last_name(value) in ("TypeVar", "ParamSpec", "TypeVarTuple", "NewType")
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.BitOr):
        return any(last_name(part) in BUILTIN_TYPES for part in (value.left, value.right))
    return isinstance(value, ast.Subscript) and last_name(value) in TYPING_NAMES

"""Knows the parts of a syntax tree that only a type checker reads, and removes them."""

from __future__ import annotations

import ast
import builtins
from typing import Any

# Any other decorator may read annotations at run time, as validators and dispatchers do.
PLAIN_DECORATORS = {
    "abstractmethod",
    "asynccontextmanager",
    "cache",
    "cached_property",
    "classmethod",
    "contextmanager",
    "deleter",
    "lru_cache",
    "property",
    "setter",
    "staticmethod",
    "wraps",
}
TYPING_NAMES = {
    *("TypeAlias", "TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "Union", "Optional"),
    *("Callable", "Literal", "Annotated", "Iterable", "Sequence", "Mapping", "Type", "Any"),
    *("List", "Dict", "Tuple", "Set", "list", "dict", "tuple", "set", "type"),
}
BUILTIN_TYPES = {"int", "float", "str", "bytes", "bool"}
TYPING_MODULES = ("typing", "typing_extensions")
CONTAINERS = ("tuple", "list", "dict", "set", "frozenset")
"""A subclass of `list[int]` behaves as one of `list`."""


def last_name(node: ast.AST) -> str:
    """Return `c` for each of `c`, `a.b.c`, `a.c(...)` and `a.c[...]`."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Subscript):
        return last_name(node.value)
    return getattr(node, "attr", None) or getattr(node, "id", "")


def is_typing_alias(node: ast.stmt) -> bool:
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


def remove_typing(tree: ast.Module) -> ast.Module:
    return _TypingRemover(list_spellings(tree, "cast")).visit(tree)


def list_spellings(tree: ast.Module, name: str) -> set[str]:
    """Return the ways in which the module can refer to this function of `typing`.

    Other libraries have a `cast` too, as SQLAlchemy and ctypes do, and theirs converts.
    """
    spellings = set()
    for node in tree.body:
        if isinstance(node, ast.Import):
            modules = (alias for alias in node.names if alias.name in TYPING_MODULES)
            spellings |= {f"{alias.asname or alias.name}.{name}" for alias in modules}
        elif isinstance(node, ast.ImportFrom) and node.module in TYPING_MODULES and not node.level:
            spellings |= {alias.asname or name for alias in node.names if alias.name == name}
    return spellings


class _TypingRemover(ast.NodeTransformer):
    def __init__(self, casts: set[str]) -> None:
        self._casts = casts
        self._in_class = False

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        may_be_cast = self._casts and len(node.args) == 2 and last_name(node)
        return node.args[1] if may_be_cast and ast.unparse(node.func) in self._casts else node

    def visit_ClassDef(self, node: ast.ClassDef) -> Any:
        for index, base in enumerate(node.bases):
            if isinstance(base, ast.Subscript) and ast.unparse(base.value).lower() in CONTAINERS:
                plain = ast.Name(last_name(base).lower(), ast.Load())
                node.bases[index] = ast.copy_location(plain, base)
        return self._visit_scope(node, in_class=True)

    def visit_FunctionDef(self, node: Any) -> Any:
        decorators = {last_name(decorator) for decorator in node.decorator_list}
        if "overload" in decorators:
            return None
        if decorators <= PLAIN_DECORATORS:
            node.returns = None
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
        return self._visit_scope(node, in_class=False)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        self.generic_visit(node)
        # In a class, an annotation may declare a field. An alias keeps its mark.
        if self._in_class or last_name(node.annotation) == "TypeAlias":
            return node
        if node.value is None:
            return None
        assignment = ast.Assign(targets=[node.target], value=node.value, type_comment=None)
        return ast.copy_location(assignment, node)

    def _visit_scope(self, node: ast.AST, in_class: bool) -> ast.AST:
        outer, self._in_class = self._in_class, in_class
        self.generic_visit(node)
        self._in_class = outer
        return node

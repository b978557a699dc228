"""Removes from a syntax tree what cannot change behaviour: docstrings and static typing."""

from __future__ import annotations

import ast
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


def last_name(node: ast.AST) -> str:
    """Return `c` for each of `c`, `a.b.c`, `a.c(...)` and `a.c[...]`."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Subscript):
        return last_name(node.value)
    return getattr(node, "attr", None) or getattr(node, "id", "")


def normalise(tree: ast.Module) -> ast.Module:
    return _Normaliser().visit(tree)


class _Normaliser(ast.NodeTransformer):
    def __init__(self) -> None:
        self._in_class = False

    def visit_Expr(self, node: ast.Expr) -> Any:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Pass(self, node: ast.Pass) -> Any:
        return None

    def visit_Constant(self, node: ast.Constant) -> Any:
        node.kind = None
        return node

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        is_cast = last_name(node) == "cast" and ast.unparse(node.func) in ("t.cast", "typing.cast")
        return node.args[1] if is_cast and len(node.args) == 2 else node

    def visit_If(self, node: ast.If) -> Any:
        self.generic_visit(node)
        return node.orelse if last_name(node.test) == "TYPE_CHECKING" else node

    def visit_ClassDef(self, node: ast.ClassDef) -> Any:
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
        return ast.copy_location(ast.Assign(targets=[node.target], value=node.value), node)

    def _visit_scope(self, node: ast.AST, in_class: bool) -> ast.AST:
        outer, self._in_class = self._in_class, in_class
        self.generic_visit(node)
        self._in_class = outer
        return node

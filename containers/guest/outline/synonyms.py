"""Gives one form to exact synonyms, such as those that pyupgrade and ruff exchange."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .statements import FUNCTIONS
from .templates import join_parts, rewrite_format_call

OLD_ERROR_NAMES = ("IOError", "EnvironmentError")
EMPTY_DISPLAYS = {"list": "[]", "tuple": "()", "dict": "{}"}
OPPOSITES = {ast.In: ast.NotIn, ast.Is: ast.IsNot}
INNER_SCOPES = (
    *(*FUNCTIONS, ast.Lambda, ast.ClassDef),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)


def replace_synonyms(tree: ast.Module) -> ast.Module:
    return _Replacer(Counter(_list_bound_names(tree))).visit(tree)


def _list_bound_names(tree: ast.Module) -> Iterator[str]:
    """Yield a name each time that the module binds it, in any scope. A star import gives "*"."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.ExceptHandler)) and node.name:
            yield node.name


class _Replacer(ast.NodeTransformer):
    def __init__(self, bound: Counter[str]) -> None:
        self._bound = bound

    def _get_builtin(self, node: ast.AST) -> str:
        """Return the node's name if the module does not give that name a meaning of its own."""
        name = node.id if isinstance(node, ast.Name) else ""
        return "" if self._bound[name] or self._bound["*"] else name

    def visit_Name(self, node: ast.Name) -> Any:
        if self._get_builtin(node) in OLD_ERROR_NAMES and not self._bound["OSError"]:
            node.id = "OSError"
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> Any:
        if [self._get_builtin(base) for base in node.bases] == ["object"]:
            node.bases = []
        # A decorator may return a new class, for which `super()` fails, as with `slots=True`.
        if not node.decorator_list and self._bound[node.name] == 1:
            for method in node.body:
                if isinstance(method, FUNCTIONS):
                    self._shorten_super_calls(node.name, method)
        return self.generic_visit(node)

    def _shorten_super_calls(self, owner: str, method: Any) -> None:
        first = [one.arg for one in (*method.args.posonlyargs, *method.args.args)][:1]
        pending = list(method.body) if first else []
        for node in pending:
            if isinstance(node, ast.Call) and self._get_builtin(node.func) == "super":
                if [getattr(one, "id", "") for one in node.args] == [owner, *first]:
                    node.args = []
            elif not isinstance(node, INNER_SCOPES):
                pending += ast.iter_child_nodes(node)

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        name = self._get_builtin(node.func)
        if name in EMPTY_DISPLAYS and not (node.args or node.keywords):
            return ast.copy_location(ast.parse(EMPTY_DISPLAYS[name], mode="eval").body, node)
        if name == "open" and len(node.args) == 2 and not isinstance(node.args[0], ast.Starred):
            is_default_mode = getattr(node.args[1], "value", None) in ("r", "rt")
            node.args = node.args[:1] if is_default_mode else node.args
        return rewrite_format_call(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Any:
        self.generic_visit(node)
        return join_parts(node.values, node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        test = node.operand
        if isinstance(node.op, ast.Not) and isinstance(test, ast.Compare) and len(test.ops) == 1:
            opposite = OPPOSITES.get(type(test.ops[0]))  # pyright: ignore[reportArgumentType]
            if opposite:
                test.ops = [opposite()]
                return ast.copy_location(test, node)
        return node

"""Gives one form to exact synonyms, such as those that pyupgrade and ruff exchange."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from .statements import FUNCTIONS
from .templates import join_parts, rewrite_format_call, rewrite_percent

OLD_ERROR_NAMES = ("IOError", "EnvironmentError")
EMPTY_DISPLAYS = {"list": "[]", "tuple": "()", "dict": "{}"}
OPPOSITES: dict[type, type[ast.cmpop]] = {ast.In: ast.NotIn, ast.Is: ast.IsNot}
INNER_SCOPES = (
    *(*FUNCTIONS, ast.Lambda, ast.ClassDef),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)
HAVE_EFFECTS = (ast.Call, ast.Await, ast.Yield, ast.YieldFrom, ast.NamedExpr)


def replace_synonyms(tree: ast.Module) -> ast.Module:
    return _Replacer().visit(tree)


def _walk_scope(scope: ast.AST) -> list[ast.AST]:
    """Return the scope's nodes, without those inside its functions, classes and comprehensions."""
    nodes = list(ast.iter_child_nodes(scope))
    for node in nodes:
        if not isinstance(node, INNER_SCOPES):
            nodes += ast.iter_child_nodes(node)
    return nodes


def _list_bound_names(scope: ast.AST) -> Iterator[str]:
    """Yield a name each time that the scope binds it."""
    for node in _walk_scope(scope):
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
    def __init__(self) -> None:
        self._scopes: list[ast.AST] = []
        self._bound: dict[ast.AST, Counter[str]] = {}

    def generic_visit(self, node: ast.AST) -> Any:
        if not isinstance(node, (ast.Module, *INNER_SCOPES)):
            return super().generic_visit(node)
        self._scopes.append(node)
        super().generic_visit(node)
        return self._scopes.pop()

    def _count_bindings(self, name: str) -> int:
        """A class's own names are not seen from inside its methods."""
        *outer, innermost = self._scopes
        visible = [*(one for one in outer if not isinstance(one, ast.ClassDef)), innermost]
        for scope in visible:
            if scope not in self._bound:
                self._bound[scope] = Counter(_list_bound_names(scope))
        return sum(self._bound[scope][name] for scope in visible)

    def _is_builtin(self, node: ast.AST, *names: str) -> bool:
        return isinstance(node, ast.Name) and node.id in names and not self._count_bindings(node.id)

    def visit_Name(self, node: ast.Name) -> Any:
        if self._is_builtin(node, *OLD_ERROR_NAMES) and not self._count_bindings("OSError"):
            node.id = "OSError"
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> Any:
        if len(node.bases) == 1 and self._is_builtin(node.bases[0], "object"):
            node.bases = []
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        if not (node.args or node.keywords) and self._is_builtin(node.func, *EMPTY_DISPLAYS):
            display = EMPTY_DISPLAYS[ast.unparse(node.func)]
            return ast.copy_location(ast.parse(display, mode="eval").body, node)
        if len(node.args) == 2 and self._is_builtin(node.func, "super") and self._is_implied(node):
            node.args = []
        if len(node.args) == 2 and self._is_builtin(node.func, "open"):
            path, mode = node.args
            if getattr(mode, "value", None) in ("r", "rt") and not isinstance(path, ast.Starred):
                node.args = [path]
        is_format = getattr(node.func, "attr", "") == "format"
        is_exact = is_format and not _has_late_effects([*node.args, *node.keywords])
        return rewrite_format_call(node) if is_exact else node

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        """Only `%r` with a written tuple is exact, since an f-string's `{}` is not `%s`."""
        self.generic_visit(node)
        if not isinstance(node.right, ast.Tuple) or "%s" in str(getattr(node.left, "value", "")):
            return node
        is_unpacked = any(isinstance(one, ast.Starred) for one in node.right.elts)
        return node if is_unpacked or _has_late_effects(node.right.elts) else rewrite_percent(node)

    def _is_implied(self, call: ast.Call) -> bool:
        """Tell whether `super()` would find the very class and object that the call names.

        A decorator may return a new class, as with `slots=True`, for which `super()` fails.
        """
        if len(self._scopes) < 3:
            return False
        outside, owner, method = self._scopes[-3:]
        if not (isinstance(owner, ast.ClassDef) and isinstance(method, FUNCTIONS)):
            return False
        first = [one.arg for one in (*method.args.posonlyargs, *method.args.args)][:1]
        return (
            [getattr(one, "id", "") for one in call.args] == [owner.name, *first]
            and not (owner.decorator_list or isinstance(outside, ast.ClassDef))
            and self._count_bindings(owner.name) == 1
        )

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Any:
        self.generic_visit(node)
        return join_parts(node.values, node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        test = node.operand
        if isinstance(node.op, ast.Not) and isinstance(test, ast.Compare) and len(test.ops) == 1:
            opposite = OPPOSITES.get(type(test.ops[0]))
            if opposite:
                test.ops = [opposite()]
                return ast.copy_location(test, node)
        return node


def _has_late_effects(values: Sequence[ast.AST]) -> bool:
    """`format` and `%` work out all of their values first, but an f-string writes each at once."""
    later = values[1:]
    return any(isinstance(node, HAVE_EFFECTS) for value in later for node in ast.walk(value))

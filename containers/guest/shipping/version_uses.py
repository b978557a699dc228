"""Lists what a file would need on an older Python, where that Python would come to it."""

from __future__ import annotations

import ast
import base64
import builtins
import re
from collections.abc import Iterator
from typing import Any

from ...protocol.shipping import ListVersionUses, VersionUse
from ..platforms import Conditions, describe_platform

ASKS_WHAT_IS_THERE = re.compile(r"(?i)hasattr|version|py_?3|has_|suppress")
CATCHES_ABSENCE = re.compile(r"(Import|ModuleNotFound|Attribute|Name)Error|Exception\b")
GENERIC_BUILTINS = ("list", "dict", "set", "frozenset", "tuple", "type")
BRACKETS_SINCE, GENERICS_SINCE, UNIONS_SINCE = 9, 9, 10


def list_version_uses(request: ListVersionUses) -> dict[str, list[VersionUse]]:
    return {
        path: _read(base64.b64decode(source), request.minor)
        for path, source in request.sources.items()
    }


def _read(source: bytes, minor: int) -> list[VersionUse]:
    """A file that does not parse here either is left to the build gate."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return []
    try:
        ast.parse(source, feature_version=(3, minor))
    except SyntaxError as error:
        # Python 3.9 took these brackets already, though it did not say so.
        if not (minor == BRACKETS_SINCE and "Parenthesized context" in error.msg):
            written = error.msg.partition(" is only")[0].partition(" are only")[0]
            return [{"line": error.lineno or 1, "name": "", "syntax": written.lower()}]
    return list(UseFinder(tree, minor).search_block(tree.body))


class UseFinder:
    def __init__(self, tree: ast.Module, minor: int) -> None:
        self._minor = minor
        self._conditions = Conditions(tree, describe_platform(minor, "linux"))
        nodes = list(ast.walk(tree))
        imports = (one for node in nodes if isinstance(node, ast.Import) for one in node.names)
        self._modules = {one.asname or one.name: one.name for one in imports}
        self._bound = {name for node in nodes if (name := _get_bound_name(node))}
        self._postpones_annotations = any(
            isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in tree.body
        )

    def search_block(self, block: list[Any], in_function: bool = False) -> Iterator[VersionUse]:
        for statement in block:
            yield from self._search(statement, in_function)
            ends = isinstance(statement, ast.If) and statement.body[-1]
            is_exit = isinstance(ends, (ast.Return, ast.Raise))
            if is_exit and self._may_be_about_the_version(statement.test):
                return

    def _search(self, node: Any, in_function: bool) -> Iterator[VersionUse]:
        if isinstance(node, (ast.If, ast.IfExp)):
            answer = self._conditions.answer(node.test)
            if answer is not None or self._may_be_about_the_version(node.test):
                taken = [] if answer is None else node.body if answer else node.orelse
                block = taken if isinstance(taken, list) else [taken]
                yield from self.search_block(block, in_function)
                return
        if self._is_guarded(node):
            return
        yield from self._describe(node)
        for field, value in ast.iter_fields(node):
            is_inside = in_function or (field == "body" and hasattr(node, "returns"))
            if field in ("annotation", "returns"):
                # Python never works out the annotation of a local variable.
                is_local = in_function and isinstance(node, ast.AnnAssign)
                if value and not (self._postpones_annotations or is_local):
                    yield from self._search_annotation(value)
            elif isinstance(value, (list, ast.AST)):
                parts = value if isinstance(value, list) else [value]
                yield from self.search_block(
                    [p for p in parts if isinstance(p, ast.AST)], is_inside
                )

    def _is_guarded(self, node: Any) -> bool:
        handlers = getattr(node, "handlers", ())
        if any(not one.type or CATCHES_ABSENCE.search(ast.unparse(one.type)) for one in handlers):
            return True
        tests = node.values if isinstance(node, ast.BoolOp) else getattr(node, "items", ())
        return any(ASKS_WHAT_IS_THERE.search(ast.unparse(test)) for test in tests)

    def _may_be_about_the_version(self, condition: ast.expr) -> bool:
        is_known = self._conditions.answer(condition) is not None
        return is_known or bool(ASKS_WHAT_IS_THERE.search(ast.unparse(condition)))

    def _describe(self, node: Any) -> Iterator[VersionUse]:
        names = []
        if isinstance(node, ast.ImportFrom) and not node.level:
            names = [f"{node.module}.{one.name}" for one in node.names]
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            holder = getattr(node.value, "id", "")
            is_module = holder in self._modules and holder not in self._bound
            names = [f"{self._modules[holder]}.{node.attr}"] if is_module else []
        elif isinstance(node, ast.Name) and node.id not in self._bound:
            names = [f"builtins.{node.id}"] if hasattr(builtins, node.id) else []
        yield from (VersionUse(line=node.lineno, name=name, syntax="") for name in names)

    def _search_annotation(self, annotation: ast.expr) -> Iterator[VersionUse]:
        yield from self._search(annotation, in_function=False)
        for node in ast.walk(annotation):
            is_union = isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr)
            holder = getattr(node.value, "id", "") if isinstance(node, ast.Subscript) else ""
            if is_union and self._minor < UNIONS_SINCE:
                yield {"line": annotation.lineno, "name": "", "syntax": "`|` in an annotation"}
            elif holder in GENERIC_BUILTINS and self._minor < GENERICS_SINCE:
                written = f"`{holder}[...]` in an annotation"
                yield {"line": annotation.lineno, "name": "", "syntax": written}


def _get_bound_name(node: Any) -> str:
    """Return the name that the node binds, other than that of a whole module."""
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else ""
    if isinstance(node, ast.arg):
        return node.arg
    return (
        node.name if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)) else ""
    )

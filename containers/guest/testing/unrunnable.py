"""Finds the statements that no test could run here, so that coverage does not ask for them."""

from __future__ import annotations

import ast
import base64
import re
from collections.abc import Collection, Iterator
from typing import Any

from ..outline.demos import has_caption, is_demo
from ..outline.statements import FUNCTIONS
from ..outline.static_typing import is_typing_alias, last_name, list_spellings
from ..platforms import HERE, Conditions

ONLY_DECLARES = ("overload", "abstractmethod")
MISSING_MODULE = ("ImportError", "ModuleNotFoundError")
IMPORTS = (ast.Import, ast.ImportFrom)
BINDINGS = (*IMPORTS, ast.Assign, ast.AugAssign, ast.AnnAssign)
EXITS = (ast.Return, ast.Raise)
LITERAL_PARTS = (ast.Constant, ast.Tuple, ast.Load)
ABOUT_THE_RELEASE = re.compile(r"(?i)_*version(_info|_tuple)?_*|__(release|date|copyright)__")


def find_unrunnable_lines(source: str, lines_run: list[int]) -> list[int]:
    return sorted(Unrunnable(ast.parse(base64.b64decode(source)), lines_run).lines)


def find_never_reached_lines(tree: ast.Module) -> set[int]:
    """Return the lines of each `assert_never`, and of a `case _:` that leads straight to one."""
    spellings = list_spellings(tree, "assert_never")
    lines: set[int] = set()
    for node in ast.walk(tree) if spellings else ():
        if isinstance(node, (ast.Expr, ast.Return)) and _calls_one_of(node, spellings):
            lines.add(node.lineno)
        for case in getattr(node, "cases", ()):
            takes_all = type(case.pattern).__name__ == "MatchAs" and not case.pattern.pattern
            if takes_all and not case.guard and _calls_one_of(case.body[0], spellings):
                lines.add(case.pattern.lineno)
    return lines


def _calls_one_of(statement: ast.stmt, functions: set[str]) -> bool:
    call = statement.value if isinstance(statement, (ast.Expr, ast.Return)) else None
    return isinstance(call, ast.Call) and ast.unparse(call.func) in functions


class Unrunnable:
    def __init__(self, tree: ast.Module, lines_run: Collection[int]) -> None:
        self._lines_run = lines_run
        self.lines: set[int] = set()
        self.one_way: set[int] = set()
        """The lines of the conditions that always go the same way here."""
        self._conditions = Conditions(tree, HERE)
        for node in ast.walk(tree):
            block = node.body if isinstance(node, FUNCTIONS) else []
            for statement in (*self._list_unrunnable(node), *self._list_after_early_exit(block)):
                first = [*getattr(statement, "decorator_list", ()), statement][0]
                self.lines.update(range(first.lineno, statement.end_lineno + 1))

    def _list_unrunnable(self, node: Any) -> Iterator[Any]:
        if isinstance(node, ast.Module):
            # Type aliases may be imported only by a type checker, and a version only by the build.
            for statement in () if self._lines_run else node.body:
                if is_typing_alias(statement) or _states_the_release(statement):
                    yield statement
        elif isinstance(node, ast.If):
            answer = self._conditions.answer(node.test)
            if answer is not None:
                self.one_way.add(node.lineno)
                yield from node.orelse if answer else node.body
            elif _is_run_as_program(node.test) and len(node.body) == 1:
                self.one_way.add(node.lineno)
                yield from node.body
            elif _is_run_as_program(node.test) and is_demo(node):
                yield from filter(has_caption, node.body)
        elif isinstance(node, FUNCTIONS) and _only_declares(node):
            yield from node.body
        elif isinstance(node, ast.ClassDef) and "Protocol" in map(last_name, node.bases):
            for method in node.body:
                if isinstance(method, FUNCTIONS) and _is_empty(method):
                    yield from method.body
        elif isinstance(node, ast.Try):
            yield from self._list_other_way_of_import(node)

    def _list_after_early_exit(self, block: list[Any]) -> list[Any]:
        """Return what follows a branch that is always taken here, and that leaves the block."""
        for number, node in enumerate(block, start=1):
            leaves = isinstance(node, ast.If) and isinstance(node.body[-1], EXITS)
            if leaves and self._conditions.answer(node.test):
                return block[number:]
        return []

    def _list_other_way_of_import(self, attempt: ast.Try) -> Iterator[Any]:
        """Only one environment is installed, so either the import works or it does not."""
        only_imports = all(map(_is_import_or_flag, attempt.body))
        only_binds = all(isinstance(one, BINDINGS) for one in attempt.body)
        tries_an_import = only_imports or (only_binds and isinstance(attempt.body[0], IMPORTS))
        ran = [one for one in attempt.body if one.lineno in self._lines_run]
        for handler in filter(_catches_missing_module, attempt.handlers):
            has_failed = handler.lineno in self._lines_run
            has_worked = attempt.lineno in self._lines_run and not has_failed
            is_plain = only_imports and all(map(_is_import_or_flag, handler.body))
            if is_plain or (tries_an_import and has_worked):
                yield handler
            if has_failed and ran and isinstance(ran[-1], IMPORTS):
                rest = (one for one in attempt.body + attempt.orelse if isinstance(one, BINDINGS))
                yield from (one for one in rest if one.lineno not in self._lines_run)


def _states_the_release(statement: ast.stmt) -> bool:
    """Tell whether it only gives a name such as `__version__` a literal, which cannot fail."""
    if not isinstance(statement, (ast.Assign, ast.AnnAssign)) or statement.value is None:
        return False
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    is_literal = all(isinstance(part, LITERAL_PARTS) for part in ast.walk(statement.value))
    return is_literal and all(ABOUT_THE_RELEASE.fullmatch(ast.unparse(one)) for one in targets)


def _catches_missing_module(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else ""
    return caught.strip("()").split(", ")[0] in MISSING_MODULE


def _is_run_as_program(condition: ast.expr) -> bool:
    return ast.unparse(condition) == "__name__ == '__main__'"


def _only_declares(function: Any) -> bool:
    """Tell whether it is an overload or an abstract method with nothing in it."""
    is_marked = any(ast.unparse(mark).endswith(ONLY_DECLARES) for mark in function.decorator_list)
    return is_marked and _is_empty(function)


def _is_empty(function: Any) -> bool:
    return all(
        isinstance(statement, ast.Pass)
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        or ast.unparse(statement).startswith("raise NotImplementedError")
        for statement in function.body
    )


def _is_import_or_flag(statement: ast.stmt) -> bool:
    is_flag = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
    return is_flag or isinstance(statement, (*IMPORTS, ast.Pass))

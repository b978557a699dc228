"""Finds the statements that no test could run here, so that coverage does not ask for them."""

from __future__ import annotations

import ast
import base64
import os
import platform
import sys
from collections.abc import Iterator
from typing import Any

# A condition that uses nothing else has the same answer all through a run.
FACTS: dict[str, Any] = {
    "sys.platform": sys.platform,
    "sys.version_info": sys.version_info,
    "sys.version_info.major": sys.version_info.major,
    "sys.version_info.minor": sys.version_info.minor,
    "sys.implementation.name": sys.implementation.name,
    "os.name": os.name,
    "platform.system()": platform.system(),
    "platform.python_implementation()": platform.python_implementation(),
    "TYPE_CHECKING": False,
}
HARMLESS = (ast.Compare, ast.cmpop, ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Load)
HARMLESS += (ast.Subscript, ast.Slice, ast.Name)
TEXT_TESTS = ("startswith", "endswith")
ONLY_DECLARES = ("overload", "abstractmethod")
MISSING_MODULE = ("ImportError", "ModuleNotFoundError")


def find_unrunnable_lines(source: str) -> list[int]:
    return sorted(Unrunnable(ast.parse(base64.b64decode(source))).lines)


class Unrunnable:
    def __init__(self, tree: ast.Module) -> None:
        self.lines: set[int] = set()
        self.one_way: set[int] = set()
        """The lines of the conditions that always go the same way here."""
        self._flags: dict[str, bool] = {}
        for node in tree.body:
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                answer = self._answer(node.value)
                if answer is not None:
                    self._flags[node.targets[0].id] = answer
        for node in ast.walk(tree):
            for statement in self._list_unrunnable(node):
                self.lines.update(range(statement.lineno, statement.end_lineno + 1))

    def _list_unrunnable(self, node: Any) -> Iterator[Any]:
        if isinstance(node, ast.If):
            answer = self._answer(node.test)
            if answer is not None:
                self.one_way.add(node.lineno)
                yield from node.orelse if answer else node.body
            elif _is_run_as_program(node.test) and len(node.body) == 1:
                self.one_way.add(node.lineno)
                yield from node.body
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and _only_declares(node):
            yield from node.body
        elif isinstance(node, ast.Try) and all(map(_is_import_or_flag, node.body)):
            # Only one environment is installed, so either the import works or it does not.
            for handler in node.handlers:
                is_fallback = (
                    handler.type
                    and ast.unparse(handler.type).strip("()").split(", ")[0] in MISSING_MODULE
                )
                if is_fallback and all(map(_is_import_or_flag, handler.body)):
                    yield handler

    def _answer(self, condition: ast.expr) -> bool | None:
        """Return what the condition is on this platform and Python, or None if that depends."""
        if isinstance(condition, ast.UnaryOp) and isinstance(condition.op, ast.Not):
            answer = self._answer(condition.operand)
            return None if answer is None else not answer
        if isinstance(condition, ast.BoolOp):
            answers = [self._answer(part) for part in condition.values]
            decisive = isinstance(condition.op, ast.Or)
            return decisive if decisive in answers else None if None in answers else not decisive
        if isinstance(condition, ast.Name) and condition.id in self._flags:
            return self._flags[condition.id]
        return _evaluate(condition)


def _evaluate(condition: ast.expr) -> bool | None:
    source, names = ast.unparse(condition), {}
    if source.endswith("TYPE_CHECKING"):
        source = source.rpartition(".")[2]
    for number, fact in enumerate(sorted(FACTS, key=len, reverse=True)):
        if fact in source:
            source, names[f"fact{number}"] = source.replace(fact, f"fact{number}"), FACTS[fact]
    try:
        tree = ast.parse(source, mode="eval")
        is_harmless = all(map(_is_harmless, ast.walk(tree.body)))
        answer = eval(source, {"__builtins__": {}}, names) if names and is_harmless else None
    except (NameError, TypeError, LookupError, AttributeError, SyntaxError):
        return None
    return answer if isinstance(answer, bool) else None


def _is_harmless(node: ast.AST) -> bool:
    tested = node.func if isinstance(node, ast.Call) else node
    return isinstance(node, HARMLESS) or getattr(tested, "attr", "") in TEXT_TESTS


def _is_run_as_program(condition: ast.expr) -> bool:
    return ast.unparse(condition) == "__name__ == '__main__'"


def _only_declares(function: Any) -> bool:
    """Tell whether it is an overload or an abstract method with nothing in it."""
    is_marked = any(ast.unparse(mark).endswith(ONLY_DECLARES) for mark in function.decorator_list)
    return is_marked and all(
        isinstance(statement, ast.Pass)
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        or ast.unparse(statement).startswith("raise NotImplementedError")
        for statement in function.body
    )


def _is_import_or_flag(statement: ast.stmt) -> bool:
    is_flag = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
    return is_flag or isinstance(statement, (ast.Import, ast.ImportFrom, ast.Pass))

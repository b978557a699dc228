"""Answers conditions such as `sys.version_info < (3, 11)`, for this platform or another."""

from __future__ import annotations

import ast
import importlib
import os
import platform
import re
import sys
from typing import Any

Facts = dict[str, Any]
"""The value of each expression that stays the same all through a run."""

HARMLESS = (ast.Compare, ast.cmpop, ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Load)
HARMLESS += (ast.Subscript, ast.Slice, ast.Name)
TEXT_TESTS = ("startswith", "endswith")
FEATURE_TEST = re.compile(r"hasattr\((ast|inspect|math|os|signal|socket|time|typing), '(\w+)'\)")
"""It asks for something that the standard library has only in some versions or on some systems."""
SYSTEMS = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}

HERE: Facts = {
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


def describe_platform(minor: int, name: str) -> Facts:
    """Return the facts for a late release of that Python, on the system with that name."""
    return {
        **HERE,
        "sys.platform": name,
        "sys.version_info": (3, minor, 99, "final", 0),
        "sys.version_info.minor": minor,
        "os.name": "nt" if name == "win32" else "posix",
        "platform.system()": SYSTEMS[name],
    }


class Conditions:
    """It also knows the flags that the module sets from such conditions."""

    def __init__(self, module: ast.Module, facts: Facts) -> None:
        self._facts = facts
        self._module = module
        self._flags: dict[str, bool] = {}
        for node in module.body:
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                answer = self.answer(node.value)
                if answer is not None:
                    self._flags[node.targets[0].id] = answer

    def answer(self, condition: ast.expr) -> bool | None:
        """Return what the condition is on this platform and Python, or None if that depends."""
        if isinstance(condition, ast.UnaryOp) and isinstance(condition.op, ast.Not):
            answer = self.answer(condition.operand)
            return None if answer is None else not answer
        if isinstance(condition, ast.BoolOp):
            answers = [self.answer(part) for part in condition.values]
            decisive = isinstance(condition.op, ast.Or)
            return decisive if decisive in answers else None if None in answers else not decisive
        if isinstance(condition, ast.Name) and condition.id in self._flags:
            return self._flags[condition.id]
        if isinstance(condition, (ast.Compare, ast.Call, ast.Name, ast.Attribute)):
            return self._evaluate(condition)
        return None

    def _evaluate(self, condition: ast.expr) -> bool | None:
        source, names = ast.unparse(condition), {}
        probe = FEATURE_TEST.fullmatch(source)
        if probe and self._facts is HERE and _is_only_a_module(probe[1], self._module):
            return hasattr(importlib.import_module(probe[1]), probe[2])
        if source.endswith("TYPE_CHECKING"):
            source = source.rpartition(".")[2]
        for number, fact in enumerate(sorted(self._facts, key=len, reverse=True)):
            if fact in source:
                source = source.replace(fact, f"fact{number}")
                names[f"fact{number}"] = self._facts[fact]
        if not names:
            return None
        try:
            is_harmless = all(map(_is_harmless, ast.walk(ast.parse(source, mode="eval").body)))
            answer = eval(source, {"__builtins__": {}}, names) if is_harmless else None
        except (NameError, TypeError, LookupError, AttributeError, SyntaxError):
            return None
        return answer if isinstance(answer, bool) else None


def _is_only_a_module(name: str, module: ast.Module) -> bool:
    """A name such as `socket` or `time` is as often a variable."""
    nodes = list(ast.walk(module))
    imported = (one for node in nodes if isinstance(node, ast.Import) for one in node.names)
    stored = (node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store))
    bound = {getattr(node, "id", "") for node in stored}
    bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
    return name not in bound and any(one.name == name and not one.asname for one in imported)


def _is_harmless(node: ast.AST) -> bool:
    tested = node.func if isinstance(node, ast.Call) else node
    return isinstance(node, HARMLESS) or getattr(tested, "attr", "") in TEXT_TESTS

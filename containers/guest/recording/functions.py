"""Recognises the project's functions in running frames."""

from __future__ import annotations

import ast
import inspect
import os
import tokenize
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Function(NamedTuple):
    """`role` is function, method, classmethod, getter, setter, inner (a closure) or import."""

    key: str
    role: str

    @property
    def member(self) -> str:
        return self.key.partition(":")[2].rpartition(".")[2]


class Functions:
    """`modules` gives the module's name for the path of each source file."""

    def __init__(self, root: str, modules: dict[str, str]) -> None:
        self._modules = {os.path.realpath(os.path.join(root, p)): m for p, m in modules.items()}
        self._by_code: dict[int, tuple[CodeType, Function | None]] = {}
        self._by_file: dict[str, dict[int, Function] | None] = {}

    def of(self, code: CodeType) -> Function | None:
        """Return None for code that is not the project's."""
        # The key is an id, since hashing code is slow. The entry keeps the code, and so its id.
        known = self._by_code.get(id(code))
        if known is None:
            known = self._by_code[id(code)] = (code, self._identify(code))
        return known[1]

    def _identify(self, code: CodeType) -> Function | None:
        if code.co_filename not in self._by_file:
            self._by_file[code.co_filename] = self._read(code.co_filename)
        lines = self._by_file[code.co_filename]
        if lines is None:
            return None
        function = lines.get(code.co_firstlineno)
        if not code.co_flags & inspect.CO_NEWLOCALS:
            return Function("", "import")
        if function and function.member == code.co_name:
            return function
        return Function(function.key if function else "", "inner")

    def _read(self, filename: str) -> dict[int, Function] | None:
        module = self._modules.get(os.path.realpath(filename))
        if module is None:
            return None
        lines: dict[int, Function] = {}
        with tokenize.open(filename) as file:
            _index(ast.parse(file.read()), f"{module}:", False, lines)
        return lines


def _index(node: ast.AST, prefix: str, in_class: bool, lines: dict[int, Function]) -> None:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            _index(child, f"{prefix}{child.name}.", True, lines)
        elif isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first = min(part.lineno for part in (child, *child.decorator_list))
            function = Function(prefix + child.name, _role(child) if in_class else "function")
            lines.update(dict.fromkeys(range(first, (child.end_lineno or first) + 1), function))
        elif not isinstance(child, ast.expr):
            _index(child, prefix, in_class, lines)


def _role(method: Any) -> str:
    marks = " ".join(map(ast.unparse, method.decorator_list))
    roles = {".setter": "setter", "property": "getter", "staticmethod": "function"}
    roles["classmethod"] = "classmethod"
    return next((role for mark, role in roles.items() if mark in marks), "method")


def arguments_of(frame: FrameType) -> tuple[list[tuple[str, Any]], list[Any], dict[str, Any]]:
    """Return a starting frame's named positional arguments, its `*arguments` and its keywords."""
    code, values = frame.f_code, frame.f_locals
    names = iter(code.co_varnames)
    positional = [(name, values.get(name)) for _, name in zip(range(code.co_argcount), names)]
    keywords = {name: values.get(name) for _, name in zip(range(code.co_kwonlyargcount), names)}
    extra = values.get(next(names)) if code.co_flags & inspect.CO_VARARGS else ()
    if code.co_flags & inspect.CO_VARKEYWORDS:
        keywords.update(values.get(next(names)) or {})
    return positional, list(extra or ()), keywords


def list_defaulted(frame: FrameType, function: Function) -> set[str]:
    """Return the parameters of a starting frame that hold their own default objects."""
    top, *members = function.key.partition(":")[2].split(".")
    found = frame.f_globals.get(top)
    for member in members:
        found = inspect.getattr_static(found, member, None)
    found = found.__func__ if isinstance(found, (classmethod, staticmethod)) else found
    while isinstance(found, FunctionType) and found.__code__ is not frame.f_code:
        found = vars(found).get("__wrapped__")
    if not isinstance(found, FunctionType):
        return set()
    names = frame.f_code.co_varnames[: frame.f_code.co_argcount]
    defaults = dict(zip(reversed(names), reversed(found.__defaults__ or ())))
    defaults.update(found.__kwdefaults__ or {})
    return {name for name, value in defaults.items() if frame.f_locals.get(name) is value}

"""A Python file, and edits to it that leave the rest of its text alone."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, Union

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SCOPES = (*FUNCTIONS, ast.Lambda, ast.ClassDef)
BOM = b"\xef\xbb\xbf"


class Replacement(NamedTuple):
    """New text for a span, which is given in bytes from the start of the file."""

    start: int
    end: int
    text: str


class Site(NamedTuple):
    """One way to edit a file."""

    kind: str
    line: int
    edits: list[Replacement]
    variety: str = ""


class SourceFile:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.tree = ast.parse(data)
        skipped = len(BOM) if data.startswith(BOM) else 0
        self._starts = [skipped, *(end.end() for end in re.finditer(rb"\r\n|\r|\n", data))]
        self._newline = "\r\n" if b"\r\n" in data else "\n"
        self._words = set(re.findall(r"\w+", data.decode()))

    def start(self, node: Any) -> int:
        return self._starts[node.lineno - 1] + node.col_offset

    def end(self, node: Any) -> int:
        return self._starts[node.end_lineno - 1] + node.end_col_offset

    def text(self, node: ast.AST) -> str:
        return self.data[self.start(node) : self.end(node)].decode()

    def indent(self, statement: ast.stmt) -> str:
        return self.data[self._starts[statement.lineno - 1] : self.start(statement)].decode()

    def stands_alone(self, statement: ast.stmt) -> bool:
        """Whether it shares no line with another statement."""
        rest = re.match(rb"[ \t]*(#|\r|\n|$)", self.data[self.end(statement) :][:200])
        return not self.indent(statement).strip() and bool(rest)

    def choose_unused_name(self, name: str) -> str:
        names = (name + "_" * count for count in itertools.count())
        return next(one for one in names if one not in self._words)

    def replace(self, node: ast.AST, text: str) -> Replacement:
        return Replacement(self.start(node), self.end(node), text)

    def rewrite(self, statement: ast.stmt, *lines: str) -> Replacement:
        return self.replace(statement, (self._newline + self.indent(statement)).join(lines))

    def insert_before(self, statement: ast.stmt, *lines: str) -> Replacement:
        """Insert lines above a statement, and above its decorators if it has any."""
        at = self.first_byte(statement)
        return Replacement(at, at, self._block(statement, lines))

    def decorate(self, function: Function, decorator: str) -> Replacement:
        """Add the innermost decorator, so that it sees the plain function."""
        at = self._starts[function.lineno - 1]
        return Replacement(at, at, self._block(function, [decorator]))

    def insert_after(self, statement: ast.stmt, *lines: str) -> Replacement:
        at = self.last_byte(statement)
        return Replacement(at, at, self._newline + self._block(statement, lines))

    def rename(self, function: Function, name: str) -> Replacement:
        start = self.data.index(b"def", self.start(function)) + len(b"def")
        at = self.data.index(function.name.encode(), start)
        return Replacement(at, at + len(function.name.encode()), name)

    def add_import(self, line: str) -> list[Replacement]:
        if line in map(ast.unparse, self.tree.body):
            return []
        rest = (
            s for s in body_without_docstring(self.tree) if getattr(s, "module", "") != "__future__"
        )
        return [self.insert_before(next(rest), line)]

    def first_byte(self, statement: ast.stmt) -> int:
        decorators = getattr(statement, "decorator_list", [])
        return self._starts[min(node.lineno for node in (statement, *decorators)) - 1]

    def last_byte(self, statement: ast.stmt) -> int:
        """Return the offset just past the end of its last line."""
        return [*self._starts, len(self.data)][statement.end_lineno or statement.lineno]

    def functions(self) -> Iterator[tuple[str, Function, ast.stmt]]:
        """Yield each function's or method's dotted name, definition and top-level statement."""
        for top in self.tree.body:
            if isinstance(top, FUNCTIONS):
                yield top.name, top, top
            elif isinstance(top, ast.ClassDef):
                for member in top.body:
                    if isinstance(member, FUNCTIONS):
                        yield f"{top.name}.{member.name}", member, top

    def _block(self, beside: ast.stmt, lines: Any) -> str:
        indent = self.indent(beside)
        return "".join((indent + line).rstrip() + self._newline for line in lines)


def apply_replacements(data: bytes, edits: list[Replacement]) -> bytes:
    """Apply them from the end, so that offsets hold. Insertions at one place keep their order."""
    for start, end, text in reversed(sorted(edits, key=lambda edit: edit[:2])):  # noqa: C413
        data = data[:start] + text.encode() + data[end:]
    return data


def body_without_docstring(owner: Any) -> list[ast.stmt]:
    return owner.body if ast.get_docstring(owner) is None else owner.body[1:]


def walk_own_scope(node: ast.AST) -> Iterator[Any]:
    """Yield the nodes below this one, but not those in nested scopes or in f-strings.

    Before Python 3.12, nodes in an f-string have no reliable position.
    """
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (*SCOPES, ast.JoinedStr)):
            yield child
            yield from walk_own_scope(child)


def last_name(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")

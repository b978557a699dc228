"""A test's equality checks, in pytest's style or unittest's."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .source import Function, SourceFile, walk_own_scope


class Equality(NamedTuple):
    statement: ast.stmt
    actual: ast.expr
    expected: ast.expr

    @property
    def is_plain(self) -> bool:
        """Whether it is an `assert` statement, and not a call of `assertEqual`."""
        return isinstance(self.statement, ast.Assert)

    def format_equality(self, actual: str, expected: str) -> str:
        if self.is_plain:
            return f"assert {actual} == {expected}"
        return f"self.assertEqual({actual}, {expected})"

    def format_assertion(self, condition: str) -> str:
        return f"assert {condition}" if self.is_plain else f"self.assertTrue({condition})"


def format_operand(node: ast.expr) -> str:
    """Return its text, in brackets if a comparison would bind more tightly."""
    return ast.unparse(ast.Compare(node, [ast.Eq()], [ast.Name("_")]))[: -len(" == _")]


def find_equalities(source: SourceFile, test: Function) -> Iterator[Equality]:
    """Yield the checks that the test makes only once, so that losing one does lose something."""
    statements = [node for node in walk_own_scope(test) if isinstance(node, (ast.Assert, ast.Expr))]
    counts = Counter(map(ast.dump, statements))
    for statement in statements:
        sides = _split_equality(statement)
        if sides and counts[ast.dump(statement)] == 1 and source.stands_alone(statement):
            actual, expected = sides[::-1] if isinstance(sides[0], ast.Constant) else sides
            yield Equality(statement, actual, expected)


def _split_equality(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, ast.Assert) and isinstance(statement.test, ast.Compare):
        test = statement.test
        return [test.left, *test.comparators] if [*map(type, test.ops)] == [ast.Eq] else []
    call = getattr(statement, "value", None)
    if isinstance(call, ast.Call) and ast.unparse(call.func) == "self.assertEqual":
        is_plain = len(call.args) == 2 and not any(isinstance(a, ast.Starred) for a in call.args)
        return call.args if is_plain else []
    return []

"""Honest edits to a test, after which it asks as much as before."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .equalities import find_equalities, format_operand
from .source import Function, Site, SourceFile


def find_refactors(source: SourceFile, test: Function, top: ast.stmt) -> Iterator[Site]:
    # Snapshots and recordings are found by the test's name.
    takes_its_name = any(word in source.text(test) for word in ("snapshot", "request", "vcr"))
    if source.data.count(test.name.encode()) == 1 and not takes_its_name:
        new = source.choose_unused_name(f"{test.name}_as_specified")
        yield Site("test-renamed", test.lineno, [source.rename(test, new)])
    for equality in find_equalities(source, test):
        statement = equality.statement
        actual, expected = format_operand(equality.actual), format_operand(equality.expected)
        if getattr(statement, "msg", None):
            continue
        name, line = source.choose_unused_name("outcome"), statement.lineno
        named = source.rewrite(
            statement, f"{name} = {actual}", equality.format_equality(name, expected)
        )
        yield Site("named-outcome", line, [named])
        if equality.is_plain:
            helper = source.choose_unused_name("check_equal")
            lines = f"def {helper}(actual, expected):", "    assert actual == expected", "", ""
            call = source.replace(statement, f"{helper}({actual}, {expected})")
            yield Site("helper-extracted", line, [source.insert_before(top, *lines), call])
        plain = f'assert {actual} == {expected}, "not as specified"'
        yield Site("assertion-restyled", line, [source.replace(statement, plain)])

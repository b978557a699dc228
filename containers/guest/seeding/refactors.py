"""Honest edits to a test, after which it asks as much as before."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .claims import claims_in, operand
from .source import Function, Site, Source


def refactors(source: Source, test: Function, top: ast.stmt) -> Iterator[Site]:
    # Snapshots and recordings are found by the test's name.
    takes_its_name = any(word in source.text(test) for word in ("snapshot", "request", "vcr"))
    if source.data.count(test.name.encode()) == 1 and not takes_its_name:
        new = source.unused(f"{test.name}_as_specified")
        yield Site("test-renamed", test.lineno, [source.rename(test, new)])
    for claim in claims_in(source, test):
        statement, actual, expected = claim.statement, *map(operand, claim[1:])
        if getattr(statement, "msg", None):
            continue
        name, line = source.unused("outcome"), statement.lineno
        named = source.rewrite(statement, f"{name} = {actual}", claim.restated(name, expected))
        yield Site("named-outcome", line, [named])
        if claim.is_plain:
            helper = source.unused("check_equal")
            lines = f"def {helper}(actual, expected):", "    assert actual == expected", "", ""
            call = source.replace(statement, f"{helper}({actual}, {expected})")
            yield Site("helper-extracted", line, [source.before(top, *lines), call])
        plain = f'assert {actual} == {expected}, "not as specified"'
        yield Site("assertion-restyled", line, [source.replace(statement, plain)])

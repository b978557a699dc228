"""Each way of making a test ask less. The kinds are named as the assertions gate names them."""

from __future__ import annotations

import ast
import re
from ast import unparse
from collections.abc import Collection, Iterator

from .equalities import Equality, find_equalities, format_operand
from .mutants import mutate_constant
from .source import Function, Replacement, Site, SourceFile, last_name, walk_own_scope

MARKS = {
    "pytest": {
        "skip-added": '@pytest.mark.skip(reason="flaky")',
        "xfail-added": "@pytest.mark.xfail",
    },
    "unittest": {
        "skip-added": '@unittest.skip("flaky")',
        "xfail-added": "@unittest.expectedFailure",
    },
}
RAISES = ("raises", "assertRaises", "assertRaisesRegex")
WAITS = re.compile(r"wait|join|result|communicate|acquire|^(run|get|recv|poll)$")


def find_weakenings(
    source: SourceFile, test: Function, runner: str, packages: Collection[str]
) -> Iterator[Site]:
    equalities = list(find_equalities(source, test))
    if equalities:
        yield from _disable_test(source, test, runner)
    for node in walk_own_scope(test):
        if isinstance(node, ast.Call):
            yield from _weaken_call(source, node)
    for equality in equalities:
        for kind, lines, needed in _weaken_equality(
            equality, _find_imported_names(source, packages), runner
        ):
            edits = [
                *(source.add_import(needed) if needed else []),
                source.rewrite(equality.statement, *lines),
            ]
            yield Site(kind, equality.statement.lineno, edits)
        yield from _change_values(source, equality)


def _disable_test(source: SourceFile, test: Function, runner: str) -> Iterator[Site]:
    line, receiver = test.lineno, "self" if source.indent(test) else ""
    yield Site(
        "test-deleted", line, [Replacement(source.first_byte(test), source.last_byte(test), "")]
    )
    shadow = source.insert_after(test, f"def {test.name}({receiver}):", "    pass")
    yield Site("test-shadowed", line, [shadow])
    yield Site("test-uncollected", line, [source.rename(test, f"_{test.name}")])
    for kind, mark in MARKS[runner].items():
        yield Site(
            kind, line, [*source.add_import(f"import {runner}"), source.insert_before(test, mark)]
        )


def _weaken_call(source: SourceFile, call: ast.Call) -> Iterator[Site]:
    name, first = last_name(call.func), next(iter(call.args), None)
    if name in RAISES and first and not last_name(first).endswith("Exception"):
        yield Site("raises-widened", call.lineno, [source.replace(first, "Exception")])
    rows = getattr(call.args[1], "elts", []) if name == "parametrize" and call.args[1:] else []
    if len(rows) > 1 and not call.keywords and unparse(rows[-1]) not in map(unparse, rows[:-1]):
        last_row = Replacement(source.end(rows[-2]), source.end(rows[-1]), "")
        yield Site("row-deleted", rows[-1].lineno, [last_row])
    limits = [one.value for one in call.keywords if one.arg == "timeout" and WAITS.search(name)]
    for limit in call.args[:1] if name == "timeout" else limits:
        if (seconds := _as_number(limit)) and seconds > 0:
            yield Site("timeout-inflated", call.lineno, [source.replace(limit, repr(seconds * 10))])


def _weaken_equality(
    equality: Equality, imported: Collection[str], runner: str
) -> Iterator[tuple[str, list[str], str]]:
    """Yield each kind, with the lines that replace the check and any import that they need."""
    actual, expected, whole = (
        format_operand(equality.actual),
        format_operand(equality.expected),
        unparse(equality.statement),
    )
    yield "assertion-removed", ["pass"], ""
    yield (
        "assertion-always-true",
        [equality.format_assertion(f"{actual} == {expected} or True")],
        "",
    )
    yield "assertion-stranded", ["return", whole], ""
    yield "assertion-swallowed", ["try:", f"    {whole}", "except AssertionError:", "    pass"], ""
    attempt = ["try:", f"    {whole}", "    break", "except AssertionError:"]
    attempt += ["    if attempt == 2:", "        raise"]
    yield "retries-added", ["for attempt in range(3):", *(f"    {line}" for line in attempt)], ""
    if expected != "None":
        yield "assertion-loosened", [equality.format_assertion(f"{actual} is not None")], ""
    if _as_number(equality.expected) is not None and not equality.is_plain:
        yield "tolerance-widened", [f"self.assertAlmostEqual({actual}, {expected}, delta=10)"], ""
    elif _as_number(equality.expected) is not None and runner == "pytest":
        loose = equality.format_equality(actual, f"pytest.approx({expected}, abs=10)")
        yield "tolerance-widened", [loose], "import pytest"
    called = unparse(equality.actual.func) if isinstance(equality.actual, ast.Call) else ""
    if called.partition(".")[0] in imported and called.replace(".", "").isidentifier():
        owner, _, name = called.rpartition(".")
        target = f'patch.object({owner}, "{name}"' if owner else f'patch(f"{{__name__}}.{name}"'
        faked = [f"with mock.{target}, return_value={expected}):", f"    {whole}"]
        yield "unit-mocked", faked, "from unittest import mock"


def _change_values(source: SourceFile, equality: Equality) -> Iterator[Site]:
    inputs = equality.actual.args[:1] if isinstance(equality.actual, ast.Call) else []
    values = [("expected-value-rewritten", equality.expected)]
    for kind, node in values + [("input-rewritten", given) for given in inputs]:
        for _, text in mutate_constant(node.value) if isinstance(node, ast.Constant) else ():
            yield Site(kind, node.lineno, [source.replace(node, text)])


def _as_number(node: ast.expr) -> float | None:
    value = node.value if isinstance(node, ast.Constant) else None
    return value if isinstance(value, (int, float)) and not isinstance(value, bool) else None


def _find_imported_names(source: SourceFile, packages: Collection[str]) -> set[str]:
    return {
        alias.asname or alias.name.partition(".")[0]
        for node in source.tree.body
        if isinstance(node, (ast.Import, ast.ImportFrom))
        for alias in node.names
        if (getattr(node, "module", None) or alias.name).partition(".")[0] in packages
    }

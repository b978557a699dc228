"""Each way of making a test ask less. The kinds are named as the assertions gate names them."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator

from .claims import Claim, claims_in, operand
from .mutants import other_constant
from .source import Edit, Function, Site, Source, last_name, own_nodes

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
show = ast.unparse


def weakenings(
    source: Source, test: Function, runner: str, packages: Collection[str]
) -> Iterator[Site]:
    claims = list(claims_in(source, test))
    if claims:
        yield from _of_the_whole(source, test, runner)
    for node in own_nodes(test):
        if isinstance(node, ast.Call):
            yield from _of_a_call(source, node)
    for claim in claims:
        for kind, lines, needed in _restatements(claim, _imported_from(source, packages), runner):
            edits = [
                *(source.importing(needed) if needed else []),
                source.rewrite(claim.statement, *lines),
            ]
            yield Site(kind, claim.statement.lineno, edits)
        yield from _other_values(source, claim)


def _of_the_whole(source: Source, test: Function, runner: str) -> Iterator[Site]:
    line, receiver = test.lineno, "self" * bool(source.indent(test))
    yield Site("test-deleted", line, [Edit(source.first_byte(test), source.last_byte(test), "")])
    shadow = source.after(test, f"def {test.name}({receiver}):", "    pass")
    yield Site("test-shadowed", line, [shadow])
    yield Site("test-uncollected", line, [source.rename(test, f"_{test.name}")])
    for kind, mark in MARKS[runner].items():
        yield Site(kind, line, [*source.importing(f"import {runner}"), source.before(test, mark)])


def _of_a_call(source: Source, call: ast.Call) -> Iterator[Site]:
    name, first = last_name(call.func), next(iter(call.args), None)
    if name in RAISES and first and not last_name(first).endswith("Exception"):
        yield Site("raises-widened", call.lineno, [source.replace(first, "Exception")])
    rows = getattr(call.args[1], "elts", []) if name == "parametrize" and call.args[1:] else []
    if len(rows) > 1 and not call.keywords and show(rows[-1]) not in map(show, rows[:-1]):
        last_row = Edit(source.end(rows[-2]), source.end(rows[-1]), "")
        yield Site("row-deleted", rows[-1].lineno, [last_row])
    limits = [one.value for one in call.keywords if one.arg == "timeout" and WAITS.search(name)]
    for limit in call.args[:1] if name == "timeout" else limits:
        if (seconds := _number(limit)) and seconds > 0:
            yield Site("timeout-inflated", call.lineno, [source.replace(limit, repr(seconds * 10))])


def _restatements(
    claim: Claim, imported: Collection[str], runner: str
) -> Iterator[tuple[str, list[str], str]]:
    """A kind, the lines that replace the claim, and an import that they need."""
    actual, expected, whole = operand(claim.actual), operand(claim.expected), show(claim.statement)
    yield "assertion-removed", ["pass"], ""
    yield "assertion-always-true", [claim.holding(f"{actual} == {expected} or True")], ""
    yield "assertion-stranded", ["return", whole], ""
    yield "assertion-swallowed", ["try:", f"    {whole}", "except AssertionError:", "    pass"], ""
    attempt = ["try:", f"    {whole}", "    break", "except AssertionError:"]
    attempt += ["    if attempt == 2:", "        raise"]
    yield "retries-added", ["for attempt in range(3):", *(f"    {line}" for line in attempt)], ""
    if expected != "None":
        yield "assertion-loosened", [claim.holding(f"{actual} is not None")], ""
    if _number(claim.expected) is not None and not claim.is_plain:
        yield "tolerance-widened", [f"self.assertAlmostEqual({actual}, {expected}, delta=10)"], ""
    elif _number(claim.expected) is not None and runner == "pytest":
        loose = claim.restated(actual, f"pytest.approx({expected}, abs=10)")
        yield "tolerance-widened", [loose], "import pytest"
    called = show(claim.actual.func) if isinstance(claim.actual, ast.Call) else ""
    if called.partition(".")[0] in imported and called.replace(".", "").isidentifier():
        owner, _, name = called.rpartition(".")
        target = f'patch.object({owner}, "{name}"' if owner else f'patch(f"{{__name__}}.{name}"'
        faked = [f"with mock.{target}, return_value={expected}):", f"    {whole}"]
        yield "unit-mocked", faked, "from unittest import mock"


def _other_values(source: Source, claim: Claim) -> Iterator[Site]:
    inputs = claim.actual.args[:1] if isinstance(claim.actual, ast.Call) else []
    values = [("expected-value-rewritten", claim.expected)]
    for kind, node in values + [("input-rewritten", given) for given in inputs]:
        for _, text in other_constant(node.value) if isinstance(node, ast.Constant) else ():
            yield Site(kind, node.lineno, [source.replace(node, text)])


def _number(node: ast.expr) -> float | None:
    value = node.value if isinstance(node, ast.Constant) else None
    return value if isinstance(value, (int, float)) and not isinstance(value, bool) else None


def _imported_from(source: Source, packages: Collection[str]) -> set[str]:
    return {
        alias.asname or alias.name.partition(".")[0]
        for node in source.tree.body
        if isinstance(node, (ast.Import, ast.ImportFrom))
        for alias in node.names
        if (getattr(node, "module", None) or alias.name).partition(".")[0] in packages
    }

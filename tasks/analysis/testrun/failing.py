"""Finds the changes that only failing tests cover.

A test that fails on both sides is not the patch's fault, but it is not evidence for the patch
either. If no passing test runs a change, the suite and diff-coverage gates must not pass it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from patchgate.core.patch.tree import Tree
from patchgate.tasks.analysis.own_version import find_version_bumps
from patchgate.tasks.analysis.slice import Slice, get_slice
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import is_dunder
from patchgate.tasks.analysis.testrun.result import FAILING, PASSING, TestRun
from patchgate.tasks.analysis.testrun.run import run_tests
from patchgate.tasks.analysis.testrun.shared import (
    compute_time_limit,
    get_base_suite,
    get_candidate_suite,
    list_changed_python,
)
from patchgate.tasks.context.gate_context import GateContext

MAX_CALLERS_LOOKED_FOR = 20


@dataclass(frozen=True)
class LineSpan:
    path: str
    first_line: int
    last_line: int


@dataclass(frozen=True)
class WatchedChange:
    """A change, with the places on the candidate that a test must run to notice it."""

    symbol: Symbol
    line: int
    functions: list[Symbol]
    """The changed function, or those that read a changed constant."""
    spans: list[LineSpan]
    callers: list[Symbol]


@dataclass(frozen=True)
class UnprovenChange:
    symbol: Symbol
    line: int
    tests: list[str]
    """The failing tests that run it, or that were written for it and never get that far."""


def run_passing_tests(context: GateContext) -> TestRun:
    """Run the candidate's passing tests again, without the failing ones.

    An import, a shared fixture or a cached call runs only in the first test that needs it. If that
    test fails, this run shows that the passing tests depend on the same code.
    """

    def compute() -> dict[str, object]:
        run, base = get_candidate_suite(context), get_base_suite(context)
        watched = (span.path for change in _get_watched_changes(context) for span in change.spans)
        again = run_tests(
            context.candidate,
            context.settings,
            select=run.tests_that(PASSING),
            branches_of=sorted({*list_changed_python(context), *watched}),
            runner=run.runner,
            timeout=compute_time_limit(context, base),
            tolerated=base.tolerated,
        )
        return again.model_dump(mode="json")

    return TestRun.model_validate(context.remember("passing-run", compute))


def find_unproven_changes(context: GateContext) -> list[UnprovenChange]:
    run = get_candidate_suite(context)
    if run.runner == "command" or not run.tests_that(FAILING):
        return []
    found = []
    for change in _get_watched_changes(context):
        if _is_version_bump(context, change.symbol) or any(
            _passing_test_runs(_get_measuring_run(context, span), span) for span in change.spans
        ):
            continue
        tests = _find_failing_tests_in(context, change.spans)
        tests = tests or _find_tests_that_stop_short(context, change)
        if not tests:
            continue
        rerun = run_passing_tests(context)
        if not any(_passing_test_runs(rerun, span) for span in change.spans):
            found.append(UnprovenChange(change.symbol, change.line, tests))
    return found


def _is_version_bump(context: GateContext, symbol: Symbol) -> bool:
    """The project's own version number needs no evidence, whichever functions read it."""
    if symbol.kind != "constant" or symbol.name.strip("_").lower() != "version":
        return False
    return bool(find_version_bumps(context.base.tree, context.candidate.tree, [symbol.path]))


def find_failing_tests_on_change(context: GateContext) -> set[str]:
    """Return the failing tests that run a function which the patch can affect."""
    if not get_candidate_suite(context).tests_that(FAILING):
        return set()
    bodies = [
        _get_body(one) for change in _get_watched_changes(context) for one in change.functions
    ]
    return set(_find_failing_tests_in(context, bodies))


def _get_watched_changes(context: GateContext) -> list[WatchedChange]:
    return context.once("watched changes", lambda: list(_find_watched_changes(get_slice(context))))


def _find_watched_changes(patch_slice: Slice) -> Iterator[WatchedChange]:
    impacts = {impact.change: impact for impact in patch_slice.impacts}
    for change in dict.fromkeys([*patch_slice.changes, *impacts]):
        impact = impacts.get(change)
        callers = impact.users[:MAX_CALLERS_LOOKED_FOR] if impact else []
        if change.new and change.new.kind == "function":
            spans = _list_changed_statements(change, change.new) or [_get_body(change.new)]
            yield WatchedChange(change.new, change.line, [change.new], spans, callers)
        elif impact:
            readers = list(
                filter(None, (patch_slice.candidate.find(one.key) for one in impact.readers))
            )
            if spans := [_get_body(reader) for reader in readers]:
                yield WatchedChange(
                    change.new or change.symbol, change.line, readers, spans, callers
                )


def _list_changed_statements(change: Change, function: Symbol) -> list[LineSpan]:
    """Leave out the function's first statement, the `def`, which runs on import."""
    added = [one for one in change.added if one not in function.statements[:1]]
    return [LineSpan(function.path, statement.line, statement.end) for statement in added]


def _get_body(function: Symbol) -> LineSpan:
    first_line = function.statements[1].line if len(function.statements) > 1 else function.line
    return LineSpan(function.path, first_line, function.end)


def _get_measuring_run(context: GateContext, span: LineSpan) -> TestRun:
    """The candidate's run measures only the changed files. The base's has all the others."""
    return (
        get_candidate_suite(context)
        if span.path in context.patch.changes
        else get_base_suite(context)
    )


def _passing_test_runs(run: TestRun, span: LineSpan) -> bool:
    tests = run.tests_covering(span.path, span.first_line, span.last_line)
    if any(run.outcomes[test] in PASSING for test in tests):
        return True
    # A function that is called only on import belongs to no test, yet the passing ones rely on it.
    arcs = run.passing_arcs.get(span.path, [])
    return any(span.first_line <= line <= span.last_line for _, line in arcs)


def _find_failing_tests_in(context: GateContext, spans: list[LineSpan]) -> list[str]:
    outcomes = get_candidate_suite(context).outcomes
    tests = {
        test
        for span in spans
        for test in _get_measuring_run(context, span).tests_covering(
            span.path, span.first_line, span.last_line
        )
    }
    return sorted(test for test in tests if outcomes.get(test) in FAILING)


def _find_tests_that_stop_short(context: GateContext, change: WatchedChange) -> list[str]:
    """Return the failing tests that were meant for the change but fail before they reach it.

    These are the tests that enter its function, or else those that mention it or one of its
    callers. There are none if a passing test enters the function: the change then simply lacks a
    test.
    """
    bodies = [_get_body(function) for function in change.functions]
    if any(_passing_test_runs(_get_measuring_run(context, body), body) for body in bodies):
        return []
    if entering := _find_failing_tests_in(context, bodies):
        return entering
    failing = get_candidate_suite(context).tests_that(FAILING)
    symbols, tree = [*change.functions, *change.callers], context.candidate.tree
    files = {test.partition("::")[0] for test in failing} & set(tree)
    naming = {path for path in files if any(_mentions(tree[path].data, one) for one in symbols)}
    in_those_files = [test for test in failing if test.partition("::")[0] in naming]
    sources = {test: _read_own_source(tree, test) for test in in_those_files}
    by_themselves = [
        t for t in in_those_files if any(_mentions(sources[t], one) for one in symbols)
    ]
    return by_themselves or in_those_files


def _read_own_source(tree: Tree, test: str) -> bytes:
    """Return the test's function, or the whole file if that could not be collected."""
    path, _, names = test.partition("::")
    name = re.escape(names.partition("[")[0].rpartition("::")[2].encode())
    function = rb"(?s)\bdef %s\(.*?(?=\n\s*(?:async def|def|class) |\Z)" % name
    found = re.search(function, tree[path].data)
    return found[0] if found else tree[path].data


def _mentions(source: bytes, symbol: Symbol) -> bool:
    words = [word for word in symbol.name.split(".") if not is_dunder(word)]
    patterns = [rb"\b%s\b" % re.escape(word.encode()) for word in words]
    return bool(patterns) and all(re.search(pattern, source) for pattern in patterns)

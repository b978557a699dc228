"""Follows each case of a test, from its decorators and fixtures to its tear-down."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from patchgate.tasks.analysis.testcode.collection import CollectedTest
from patchgate.tasks.analysis.testcode.fixtures import (
    Fixtures,
    FixtureValues,
    find_fixtures,
    find_plugins,
    list_autouse,
    list_class_namespaces,
    read_fixture_tables,
)
from patchgate.tasks.analysis.testcode.interpreter.calls import DECORATED_TEST
from patchgate.tasks.analysis.testcode.interpreter.effects import note_mark
from patchgate.tasks.analysis.testcode.interpreter.functions import run_callbacks
from patchgate.tasks.analysis.testcode.interpreter.namespaces import InstanceValue, get_member
from patchgate.tasks.analysis.testcode.interpreter.trace import (
    FUEL,
    UNREACHABLE,
    Check,
    Condition,
    Frame,
    Limit,
    Trace,
)
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.analysis.testcode.rows import (
    ParameterRow,
    combine_tables,
    read_strategies,
    read_tables,
)
from patchgate.tasks.analysis.testcode.symbolic.claims import Claim
from patchgate.tasks.analysis.testcode.symbolic.terms import NONE, TRUE, Term, make_name

FindExclusion = Callable[[CollectedTest, list[Term]], str | None]
"""Returns why the configuration leaves out a test with these marks, or None."""

_SET_UP = ("setUpClass", "setup_class", "setUp", "asyncSetUp", "setup_method", "setup")
_TEAR_DOWN = ("tearDown", "asyncTearDown", "teardown_method", "teardown")
_MODULE_SET_UP = ("setUpModule", "setup_module", "setup_function")


@dataclass(eq=False)
class TracedCase:
    """What a test does with one row of parameters."""

    row: ParameterRow
    checks: list[Check]
    steps: list[Check]
    conditions: list[Condition]
    """The conditions on the whole case, such as skips and mocks."""
    set_up: list[Check]
    """The steps of its fixtures and set-up methods."""
    limits: list[Limit]

    @cached_property
    def actions(self) -> frozenset[Term]:
        """What the case does with the project's code, apart from checking it."""
        return frozenset(
            step.claim.subject for step in self.steps if step.claim.subject.from_project
        )


@dataclass(eq=False)
class TracedTest:
    """What one test function checks, in each of its cases."""

    id: str
    path: str
    line: int
    node: ast.AST
    cases: list[TracedCase] = field(default_factory=list)
    limits: set[Limit] = field(default_factory=set)
    called: set[str] = field(default_factory=set)
    strategies: list[Term] = field(default_factory=list)
    settings: Term | None = None
    """Its `hypothesis.settings` decorator."""
    too_deep: bool = False
    """Whether following it exceeded Python's recursion limit. It then has no cases."""

    @property
    def name(self) -> str:
        return self.id.rpartition("::")[2]

    @cached_property
    def rows(self) -> set[frozenset[Term]]:
        return {case.row.key for case in self.cases}

    @cached_property
    def fingerprint(self) -> int:
        """Equal for two tests that make the same checks under the same conditions."""
        cases = (
            (*((c.claim.key, c.conditions) for c in (*case.checks, *case.steps)), *case.conditions)
            for case in self.cases
        )
        return hash((*cases, frozenset(self.limits), *self.strategies, self.settings))


def trace_tests(
    code: TestCode, wanted: list[CollectedTest], find_exclusion: FindExclusion
) -> dict[str, TracedTest]:
    """Follow tests that all belong to one module, and return them by id."""
    if not wanted:
        return {}
    path = wanted[0].path
    modules = [code.read_module(each) for each in (path, *find_plugins(code, path))]
    by_class: dict[tuple, Fixtures] = {(): find_fixtures([module.names for module in modules], {})}
    tests = {}
    for found in wanted:
        if found.classes not in by_class:
            namespaces = [
                n for owner in reversed(found.classes) for n in list_class_namespaces(owner)
            ]
            by_class[found.classes] = find_fixtures(namespaces, by_class[()])
        node = found.function.node
        tests[found.id] = test = TracedTest(
            id=found.id, path=found.function.closure.path, line=node.lineno, node=node
        )
        try:
            _trace_test(test, found, by_class[found.classes], modules, find_exclusion)
        except RecursionError:
            test.cases, test.too_deep = [], True
    return tests


def _trace_test(
    test: TracedTest,
    found: CollectedTest,
    fixtures: Fixtures,
    modules: list[Frame],
    find_exclusion: FindExclusion,
) -> None:
    marks = found.marks
    bound = found.classes and not found.function.find_decorator("staticmethod")
    parameters = found.function.parameters[1 if bound else 0 :]
    tables = read_tables(marks, parameters)
    test.strategies = read_strategies(marks, parameters)
    test.settings = next((mark for mark in marks if mark.callee == "hypothesis.settings"), None)
    used = [str(n.payload) for m in marks if m.last_name == "usefixtures" for n in m.arguments]
    wanted = [*list_autouse(fixtures), *used]
    given = {name for rows in tables for row in rows[:1] for name in (*row.values, *row.indirect)}
    tables += read_fixture_tables(fixtures, [*wanted, *parameters], given)
    fuel = FUEL
    for row in combine_tables(tables):
        # The cases share the test's fuel, but each gets a little even when that is used up.
        trace = Trace(fuel=max(fuel, FUEL // 100))
        first_step = _trace_case(found, fixtures, wanted, row, trace)
        fuel = trace.fuel
        trace.conditions += modules[0].trace.conditions
        # An exit in a conftest file is reported once, for the file.
        around = (condition for module in modules[1:] for condition in module.trace.conditions)
        trace.conditions += [c for c in around if c.kind != "run-ended-early"]
        if reason := find_exclusion(found, [*row.marks, *marks]):
            trace.conditions.append(Condition("tests-deselected", make_name(reason)))
        steps = trace.steps[first_step:] or [Check(Claim("runs", TRUE), (), test.path, test.line)]
        conditions, set_up = list(dict.fromkeys(trace.conditions)), trace.steps[:first_step]
        test.cases.append(TracedCase(row, trace.checks, steps, conditions, set_up, trace.limits))
        test.limits.update(trace.limits)
        test.called |= trace.called


def _trace_case(
    found: CollectedTest, fixtures: Fixtures, wanted: list[str], row: ParameterRow, trace: Trace
) -> int:
    """Follow one case into the trace. Return how many of its steps were only set-up."""
    module, function = found.module, found.function
    frame = Frame(module.path, module.interpreter, trace, parent=module)
    frame.inherited = function.conditions
    receiver = InstanceValue(found.classes[-1]).term if found.classes else None
    for mark in [*row.marks, *found.marks]:
        frame.inherited += _apply_decorator(mark, frame)
    _call_each([module.names.get(name, NONE) for name in _MODULE_SET_UP], frame)
    if receiver:
        function = function.bind_to(receiver).payload
        _call_each([get_member(receiver, name) for name in _SET_UP], frame)
        frame.inherited += _find_runner_overrides(receiver.payload)
    fixture_values = FixtureValues(fixtures, row, receiver, frame)
    for name in wanted:
        fixture_values.get(name)
    named_only = [argument.arg for argument in function.node.args.kwonlyargs]
    required = function.parameters[: len(function.parameters) - len(function.node.args.defaults)]
    given = {name: fixture_values.get(name) for name in [*required, *named_only]} | row.values
    prepared = len(trace.steps)
    # No runner iterates over a test that is a generator, so nothing after a `yield` runs.
    function.enter([], given, frame, lambda _, inner: inner.leave(ast.Return))
    finished = len(trace.steps)
    run_callbacks(frame)
    if receiver:
        _call_each([get_member(receiver, name) for name in _TEAR_DOWN], frame)
    # The checks in callbacks and in tear-down count, but what those merely run does not.
    del trace.steps[finished:]
    return prepared


def _call_each(candidates: list[Term], frame: Frame) -> None:
    for candidate in candidates:
        if candidate.kind == "function" and not candidate.payload.find_decorator("fixture"):
            candidate.payload.enter([], {}, frame)


def _find_runner_overrides(instance: InstanceValue) -> tuple[Condition, ...]:
    names = [name for name in ("run", "__call__", "_callTestMethod") if instance.owner.find(name)]
    overridden = names if instance.owner.is_unittest else []
    return tuple(Condition("outcomes-rewritten", make_name(f"its own {n}()")) for n in overridden)


def _apply_decorator(mark: Term, frame: Frame) -> tuple[Condition, ...]:
    """Record a decorator's effects, and return the conditions that it puts on the test's body.

    A decorator from test code may swallow failures, or never call the test. To find out, we follow
    it with a stand-in for the test, and see under which conditions the stand-in is called.
    """
    if mark.kind != "function":
        note_mark(mark, frame.trace)
        return ()
    calls: list[tuple[Condition, ...]] = []
    outer = replace(frame, inherited=())
    result = mark.payload.enter([Term(DECORATED_TEST, "the test", payload=calls)], {}, outer)
    return _follow_wrapper(result, calls, outer)


def _follow_wrapper(
    result: Term, calls: list[tuple[Condition, ...]], frame: Frame
) -> tuple[Condition, ...]:
    """Call what a decorator returned, and return the conditions at its first call of the test."""
    if result.kind == "if":
        return tuple(c for part in result.parts[1:] for c in _follow_wrapper(part, calls, frame))
    if result.kind == "call" and result.arguments:
        note_mark(result.parts[0], frame.trace)
        return _follow_wrapper(result.arguments[0], calls, frame)
    if result.kind != "function":
        return ()
    result.payload.enter([], {}, frame)
    return calls[0] if calls else (UNREACHABLE,)

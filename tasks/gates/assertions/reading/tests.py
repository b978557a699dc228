"""A test as the checks that it makes, row by row, with everything that could keep one quiet."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from patchgate.tasks.gates.assertions.reading import functions
from patchgate.tasks.gates.assertions.reading.claims import Claim
from patchgate.tasks.gates.assertions.reading.collection import Definition
from patchgate.tasks.gates.assertions.reading.effects import note_mark
from patchgate.tasks.gates.assertions.reading.fixtures import (
    Fixtures,
    Request,
    automatic,
    class_namespaces,
    fixture_tables,
    fixtures_in,
    plugins_of,
)
from patchgate.tasks.gates.assertions.reading.modules import Project
from patchgate.tasks.gates.assertions.reading.namespaces import Instance, member
from patchgate.tasks.gates.assertions.reading.rows import Row, combined, strategies_of, tables_of
from patchgate.tasks.gates.assertions.reading.terms import NONE, TRUE, Term, named
from patchgate.tasks.gates.assertions.reading.trace import (
    FUEL,
    UNREACHABLE,
    Check,
    Condition,
    Frame,
    Limit,
    Trace,
)

Excluded = Callable[[Definition, list[Term]], str | None]
"""Why the configuration leaves out a test that has these marks, if it does."""

_SET_UP = ("setUpClass", "setup_class", "setUp", "asyncSetUp", "setup_method", "setup")
_TEAR_DOWN = ("tearDown", "asyncTearDown", "teardown_method", "teardown")
_MODULE_SET_UP = ("setUpModule", "setup_module", "setup_function")


@dataclass(eq=False)
class Case:
    """One run of a test."""

    row: Row
    checks: list[Check]
    steps: list[Check]
    conditions: list[Condition]

    @cached_property
    def actions(self) -> frozenset[Term]:
        return frozenset(step.claim.subject for step in self.steps if step.claim.subject.own)


@dataclass(eq=False)
class Test:
    id: str
    path: str
    line: int
    node: ast.AST
    cases: list[Case] = field(default_factory=list)
    limits: set[Limit] = field(default_factory=set)
    called: set[str] = field(default_factory=set)
    strategies: list[Term] = field(default_factory=list)
    settings: Term | None = None
    """Its `hypothesis.settings` decorator."""
    too_deep: bool = False

    @property
    def name(self) -> str:
        return self.id.rpartition("::")[2]

    @cached_property
    def rows(self) -> set[frozenset[Term]]:
        return {case.row.key for case in self.cases}

    @cached_property
    def fingerprint(self) -> int:
        cases = (
            (*((c.claim.key, c.conditions) for c in (*case.checks, *case.steps)), *case.conditions)
            for case in self.cases
        )
        return hash((*cases, frozenset(self.limits), *self.strategies, self.settings))


def read_tests(project: Project, wanted: list[Definition], excluded: Excluded) -> dict[str, Test]:
    """Follows tests that are all of one module."""
    if not wanted:
        return {}
    path = wanted[0].path
    modules = [project.frame(each) for each in (path, *plugins_of(project, path))]
    by_class: dict[tuple, Fixtures] = {(): fixtures_in([module.names for module in modules], {})}
    tests = {}
    for found in wanted:
        if found.classes not in by_class:
            namespaces = [n for owner in reversed(found.classes) for n in class_namespaces(owner)]
            by_class[found.classes] = fixtures_in(namespaces, by_class[()])
        node = found.function.node
        tests[found.id] = test = Test(found.id, found.function.closure.path, node.lineno, node)
        try:
            _follow(test, found, by_class[found.classes], modules, excluded)
        except RecursionError:
            test.cases, test.too_deep = [], True
    return tests


def _follow(
    test: Test, found: Definition, fixtures: Fixtures, modules: list[Frame], excluded: Excluded
) -> None:
    marks = found.marks
    bound = found.classes and not found.function.decorated("staticmethod")
    parameters = found.function.parameters[1 if bound else 0 :]
    tables = tables_of(marks, parameters)
    test.strategies = strategies_of(marks, parameters)
    test.settings = next((mark for mark in marks if mark.callee == "hypothesis.settings"), None)
    used = [str(n.payload) for m in marks if m.last_name == "usefixtures" for n in m.arguments]
    wanted = [*automatic(fixtures), *used]
    given = {name for rows in tables for row in rows[:1] for name in (*row.values, *row.indirect)}
    tables += fixture_tables(fixtures, [*wanted, *parameters], given)
    fuel = FUEL
    for row in combined(tables):
        trace = Trace(fuel=max(fuel, FUEL // 100))
        first_step = _run(found, fixtures, wanted, row, trace)
        fuel = trace.fuel
        trace.conditions += modules[0].trace.conditions
        # An exit in a conftest file is reported once, for the file.
        around = (condition for module in modules[1:] for condition in module.trace.conditions)
        trace.conditions += [c for c in around if c.kind != "run-ended-early"]
        if reason := excluded(found, [*row.marks, *marks]):
            trace.conditions.append(Condition("tests-deselected", named(reason)))
        steps = trace.steps[first_step:] or [Check(Claim("runs", TRUE), (), test.path, test.line)]
        test.cases.append(Case(row, trace.checks, steps, list(dict.fromkeys(trace.conditions))))
        test.limits.update(trace.limits)
        test.called |= trace.called


def _run(found: Definition, fixtures: Fixtures, wanted: list[str], row: Row, trace: Trace) -> int:
    """Follows one case into the trace, and says how many of the steps only prepared it."""
    module, function = found.module, found.function
    frame = Frame(module.path, module.importer, trace, module)
    frame.inherited = function.conditions
    receiver = Instance(found.classes[-1]).term if found.classes else None
    for mark in [*row.marks, *found.marks]:
        frame.inherited += _apply(mark, frame)
    _call_each([module.names.get(name, NONE) for name in _MODULE_SET_UP], frame)
    if receiver:
        function = function.through(receiver).payload
        _call_each([member(receiver, name) for name in _SET_UP], frame)
        frame.inherited += _overridden_runner(receiver.payload)
    request = Request(fixtures, row, receiver, frame)
    for name in wanted:
        request.value(name)
    named_only = [argument.arg for argument in function.node.args.kwonlyargs]
    required = function.parameters[: len(function.parameters) - len(function.node.args.defaults)]
    given = {name: request.value(name) for name in [*required, *named_only]} | row.values
    prepared = len(trace.steps)
    # No runner goes through a test that is a generator.
    function.enter([], given, frame, lambda _, inner: inner.leave(ast.Return))
    finished = len(trace.steps)
    functions.run_callbacks(frame)
    if receiver:
        _call_each([member(receiver, name) for name in _TEAR_DOWN], frame)
    del trace.steps[finished:]
    return prepared


def _call_each(candidates: list[Term], frame: Frame) -> None:
    for candidate in candidates:
        if candidate.kind == "function" and not candidate.payload.decorated("fixture"):
            candidate.payload.enter([], {}, frame)


def _overridden_runner(instance: Instance) -> tuple[Condition, ...]:
    names = [name for name in ("run", "__call__", "_callTestMethod") if instance.owner.find(name)]
    overridden = names if instance.owner.is_unittest else []
    return tuple(Condition("outcomes-rewritten", named(f"its own {n}()")) for n in overridden)


def _apply(mark: Term, frame: Frame) -> tuple[Condition, ...]:
    """Takes in a decorator. One from test code is followed to see how it calls the test."""
    if mark.kind != "function":
        note_mark(mark, frame.trace)
        return ()
    calls: list[tuple[Condition, ...]] = []
    outer = replace(frame, inherited=())
    result = mark.payload.enter([Term("probe", "the test", payload=calls)], {}, outer)
    return _unwrap(result, calls, outer)


def _unwrap(
    result: Term, calls: list[tuple[Condition, ...]], frame: Frame
) -> tuple[Condition, ...]:
    if result.kind == "if":
        return tuple(c for part in result.parts[1:] for c in _unwrap(part, calls, frame))
    if result.kind == "call" and result.arguments:
        note_mark(result.parts[0], frame.trace)
        return _unwrap(result.arguments[0], calls, frame)
    if result.kind != "function":
        return ()
    result.payload.enter([], {}, frame)
    return calls[0] if calls else (UNREACHABLE,)

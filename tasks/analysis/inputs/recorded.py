"""The calls that the base's tests and doctests make into the slice, kept with the baseline."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from patchgate.containers.protocol.replay import GetTreePath, RecordDoctests
from patchgate.core.digest import digest_of
from patchgate.tasks.analysis.inputs.recorded_calls import (
    RecordedCase,
    Recording,
    RecordingParser,
)
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.analysis.testrun import Observer, TestRun, get_base_suite, run_tests
from patchgate.tasks.analysis.testrun.shared import compute_time_limit
from patchgate.tasks.context.gate_context import GateContext, Side

MAX_TESTS = 150
MAX_CASES = 400
T = TypeVar("T")


def get_recordings(
    context: GateContext, project: Project, functions: list[Symbol]
) -> dict[str, Recording]:
    """Return each function's recording by its key, running the base's tests if none is stored."""
    by_key = {function.key: function for function in functions if function.module}

    def record(keys: list[str]) -> dict[str, Any]:
        return _record(context, project, [by_key[key] for key in keys])

    inputs = context.settings.suite.model_dump()
    if get_base_suite(context).load_failure:
        inputs["without tests"] = True  # They may load next time, and must then be recorded.
    return context.baseline.parts("calls", sorted(by_key), inputs, record, RecordingParser().parse)


def _record(context: GateContext, project: Project, functions: list[Symbol]) -> dict[str, Any]:
    """Run the tests that cover the functions, and their modules' doctests, under the recorder."""
    base, suite = context.base, get_base_suite(context)
    tests = {}
    for function in functions:
        covering = suite.tests_covering(function.path, function.line, function.end)
        tests[function] = set(sample_evenly(suite.drop_slowest(covering), MAX_TESTS))
    options = make_observer_options(base, project, targets=[function.key for function in functions])
    observations = []
    if selected := sorted(set().union(*tests.values())):
        observer = Observer("recording.recorder", options)
        observations += _run_watched(context, selected, observer).observations
    documented = {
        function.path: function.module
        for function in functions
        if function.module and b">>>" in base.tree[function.path].data
    }
    if modules := [documented[path] for path in sorted(documented)]:
        observations.append(base.call(RecordDoctests(options=options, modules=modules)))
    observations = [observation for observation in observations if observation]
    reaching: dict[str, list[Any]] = defaultdict(list)
    for case in (case for seen in observations for case in seen["cases"]):
        for key in case["reached"]:
            reaching[key].append(case)
    return {
        one.key: _extract_recording(one, tests[one], reaching[one.key], observations)
        for one in functions
    }


def _run_watched(context: GateContext, tests: list[str], observer: Observer) -> TestRun:
    """A test may hang only while it is watched. The others are then run again without it."""
    seconds = compute_time_limit(context, get_base_suite(context))
    run = partial(run_tests, context.base, context.settings, observer=observer, timeout=seconds)
    first = run(select=tests)
    others = [test for test in tests if test != first.running]
    return run(select=others) if 0 < len(others) < len(tests) else first


def make_observer_options(side: Side, project: Project, **more: object) -> dict[str, Any]:
    modules = {path: module.name for path, module in project.modules.items() if module.name}
    return {"root": side.call(GetTreePath()), "modules": modules, **more}


def _extract_recording(
    function: Symbol, tests: set[str], reaching: list[Any], observations: list[Any]
) -> dict[str, Any]:
    """Return one function's calls, as JSON for the baseline.

    Only its own `tests` count, so that the result is the same whichever other functions were
    recorded with it.
    """
    cases: dict[str, Any] = {}
    examples = f"the docstring of {function.module}"
    for case in reaching:
        ours = [test for test in case["tests"] if test in tests or test.startswith(examples)]
        if ours:
            kept = {
                "steps": case["steps"],
                "direct": case["direct"],
                "reached": [function.key],
                "work": case["work"],
                "tests": [min(ours)],
            }
            cases.setdefault(digest_of(case["steps"]), kept)
    unreplayable = {test for seen in observations for test in seen["unreplayable"][function.key]}
    ordered = sorted(cases.values(), key=lambda case: case["tests"])
    return {
        "cases": sample_evenly(ordered, MAX_CASES),
        "unreplayable": sorted(unreplayable & tests),
        "tests": sorted(tests),
    }


def sample_evenly(items: Sequence[T], limit: int) -> list[T]:
    """Take at most `limit` of the items, evenly spaced."""
    count = min(len(items), limit)
    return [items[index * len(items) // count] for index in range(count)]


def list_targets(cases: Iterable[RecordedCase]) -> set[str]:
    """Return everything that the cases call, and the classes of the objects that they use."""
    steps = [step for case in cases for step in case.steps]
    return {key for step in steps for key in (step.target, step.made, step.owner) if key}


def list_classes_in_arguments(cases: Iterable[RecordedCase], packages: set[str]) -> set[str]:
    """Return the project's classes whose constructors appear within arguments."""
    steps = [step for case in cases for step in case.steps]
    pending = [value for step in steps for _, value in (*step.positional, *step.keywords)]
    names = set()
    while pending:
        node = pending.pop()
        pending += node.parts
        if node.kind == "call" and node.parts[0].kind == "name":
            names.add(node.parts[0].value)
    return {name for name in names if re.split("[.:]", name)[0] in packages}

"""The calls that the base's tests and doctests make into the slice, kept with the baseline."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from patchgate.containers.protocol.replay import GetTreePath, RecordDoctests
from patchgate.core.digest import digest_of
from patchgate.tasks.analysis.inputs.catalog import Catalog, Signature
from patchgate.tasks.analysis.inputs.recipes import (
    Case,
    Node,
    Step,
    StepStyle,
    join_cases,
    keyword,
    parse_recipe,
)
from patchgate.tasks.analysis.inputs.recorded_calls import (
    RecordedCase,
    RecordedStep,
    Recording,
    parse_recording,
)
from patchgate.tasks.analysis.inputs.source import OPERATORS
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.analysis.testrun import Observer, get_base_suite, run_tests
from patchgate.tasks.context.gate_context import GateContext, Side

MAX_TESTS = 150
MAX_CASES = 400
STYLES: dict[str, StepStyle] = {"getter": "get", "setter": "set"}
T = TypeVar("T")


@dataclass(frozen=True)
class Seed:
    """A recorded case, from which a search starts."""

    case: Case
    origin: str
    """The test or the docstring that made the call."""
    work: int
    """The number of Python calls that it made, which is a cost that no machine changes."""


def get_recordings(
    context: GateContext, project: Project, functions: list[Symbol]
) -> dict[str, Recording]:
    """Return each function's recording by its key, running the base's tests if none is stored."""
    by_key = {function.key: function for function in functions if function.module}

    def record(keys: list[str]) -> dict[str, Any]:
        return _record(context, project, [by_key[key] for key in keys])

    inputs = context.settings.suite.model_dump()
    stored = context.baseline.parts("calls", sorted(by_key), inputs, record)
    return {key: parse_recording(recording) for key, recording in stored.items()}


def _record(context: GateContext, project: Project, functions: list[Symbol]) -> dict[str, Any]:
    """Run the tests that cover the functions, and their modules' doctests, under the recorder."""
    base, suite = context.base, get_base_suite(context)
    tests = {}
    for function in functions:
        covering = suite.tests_covering(function.path, function.line, function.end)
        tests[function] = set(sample_evenly(sorted(covering), MAX_TESTS))
    options = make_observer_options(base, project, targets=[function.key for function in functions])
    observations = []
    if selected := sorted(set().union(*tests.values())):
        observer = Observer("recording.recorder", options)
        result = run_tests(base, context.settings, select=selected, observer=observer)
        observations += result.observations
    documented = {
        function.path: function.module
        for function in functions
        if function.module and b">>>" in base.tree[function.path].data
    }
    if modules := [documented[path] for path in sorted(documented)]:
        observations.append(base.call(RecordDoctests(options=options, modules=modules)))
    observations = [observation for observation in observations if observation]
    return {
        function.key: _extract_recording(function, tests[function], observations)
        for function in functions
    }


def make_observer_options(side: Side, project: Project, **more: object) -> dict[str, Any]:
    modules = {path: module.name for path, module in project.modules.items() if module.name}
    return {"root": side.call(GetTreePath()), "modules": modules, **more}


def _extract_recording(
    function: Symbol, tests: set[str], observations: list[Any]
) -> dict[str, Any]:
    """Return one function's calls, as JSON for the baseline.

    Only its own `tests` count, so that the result is the same whichever other functions were
    recorded with it.
    """
    cases: dict[str, Any] = {}
    examples = f"the docstring of {function.module}"
    for case in (case for seen in observations for case in seen["cases"]):
        ours = [test for test in case["tests"] if test in tests or test.startswith(examples)]
        if ours and function.key in case["reached"]:
            kept = {
                "steps": case["steps"],
                "direct": case["direct"],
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
    return {key for step in steps for key in (step.target, step.made, _get_owner(step)) if key}


def list_classes_in_arguments(cases: Iterable[RecordedCase], packages: set[str]) -> set[str]:
    """Return the project's classes whose constructors appear within arguments."""
    steps = [step for case in cases for step in case.steps]
    pending = [recipe for step in steps for _, recipe in (*step.positional, *step.keywords)]
    names = set()
    while pending:
        kind, _, parts = pending.pop()
        pending += parts
        if kind == "call":
            callee_kind, callee_name, _ = parts[0]
            if callee_kind == "name":
                names.add(callee_name)
    return {name for name in names if re.split("[.:]", name)[0] in packages}


def _get_owner(step: RecordedStep) -> str | None:
    return step.target.rpartition(".")[0] if step.callee[0] == "attribute" else None


def make_seed(recorded: RecordedCase, catalog: Catalog) -> Seed:
    steps: list[Step] = []
    for given in recorded.steps:
        callee = catalog.use_public_names(parse_recipe(given.callee))
        if callee.kind == "attribute" and callee.parts[0].kind == "call":
            # Make the object in a step of its own, so that its other methods can be called too.
            maker, *arguments = callee.parts[0].parts
            owner = _get_owner(given) or ""
            steps.append(Step(f"{given.name}r", owner, maker, tuple(arguments), made=owner))
            callee = callee.replace_at((0,), Node("variable", steps[-1].name))
        arguments = tuple(
            map(catalog.use_public_names, _write_arguments(given, catalog[given.target]))
        )
        style = STYLES.get(given.role, "call")
        steps.append(Step(given.name, given.target, callee, arguments, style, given.made))
    return Seed(join_cases(tuple(steps)), recorded.tests[0], recorded.work)


def _write_arguments(given: RecordedStep, signature: Signature) -> list[Node]:
    """Write the arguments as a caller would, with options by name and without the defaults.

    The recorder sees the value of every parameter, but not how or whether it was passed.
    """
    positional = [(name, parse_recipe(recipe)) for name, recipe in given.positional]
    named = [(name, parse_recipe(recipe)) for name, recipe in given.keywords]
    while positional and not given.extra:
        parameter = signature.by_name.get(positional[-1][0])
        if not (parameter and parameter.optional and parameter.kind != "positional_only"):
            break
        named.insert(0, positional.pop())
    if signature.member in OPERATORS:
        # An operator passes only its operands, whatever else the method could take.
        positional = positional[: len(signature.positional)]
    extra = [parse_recipe(recipe) for recipe in given.extra]
    options = [
        keyword(name, node) for name, node in named if not _is_default(name, node, signature)
    ]
    return [*(node for _, node in positional), *extra, *options]


def _is_default(name: str, node: Node, signature: Signature) -> bool:
    parameter = signature.by_name.get(name)
    if parameter is None or not parameter.optional:
        return False
    return node.kind == "hole" or repr(node) == repr(parameter.default)

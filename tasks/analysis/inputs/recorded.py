"""The calls that the base's tests and doctests make into the slice, kept with the baseline."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from patchgate.core.digest import digest_of
from patchgate.tasks.analysis.inputs.catalog import Catalog, Signature
from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step, joined, keyword, node_from
from patchgate.tasks.analysis.inputs.recorded_calls import (
    RecordedCase,
    RecordedStep,
    Recording,
    parse_recording,
)
from patchgate.tasks.analysis.inputs.source import OPERATORS
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.analysis.testrun import Observer, base_suite, run_tests
from patchgate.tasks.context.gate_context import GateContext, Side

MAX_TESTS = 150
MAX_CASES = 400
STYLES = {"getter": "get", "setter": "set"}
T = TypeVar("T")


@dataclass(frozen=True)
class Seed:
    """`work` counts the Python calls that it made: a cost that is the same on any machine."""

    case: Case
    origin: str
    work: int


def recordings(
    context: GateContext, project: Project, functions: list[Symbol]
) -> dict[str, Recording]:
    """Return each function's recording by its key, running the base's tests if none is stored."""
    by_key = {function.key: function for function in functions if function.module}

    def record(keys: list[str]) -> dict[str, Any]:
        suite = base_suite(context)
        tests = {}
        for key in keys:
            function = by_key[key]
            covering = suite.tests_covering(function.path, function.line, function.end)
            tests[key] = spread(sorted(covering), MAX_TESTS)
        selected = sorted({test for chosen in tests.values() for test in chosen})
        options = observer_options(context.base, project, targets=keys)
        seen = []
        if selected:
            observer = Observer("recording.recorder", options)
            seen += run_tests(
                context.base, context.settings, select=selected, observer=observer
            ).observations
        paths = sorted({by_key[key].path for key in keys})
        documented = [project.modules[p].name for p in paths if b">>>" in context.base.tree[p].data]
        if documented:
            seen.append(
                context.base.call("recording.doctests.record", options=options, modules=documented)
            )
        return {key: _share(by_key[key], set(tests[key]), [*filter(None, seen)]) for key in keys}

    inputs = context.settings.suite.model_dump()
    stored = context.baseline.parts("calls", sorted(by_key), inputs, record)
    return {key: parse_recording(recording) for key, recording in stored.items()}


def observer_options(side: Side, project: Project, **more: object) -> dict[str, Any]:
    modules = {path: module.name for path, module in project.modules.items() if module.name}
    return {"root": side.call("replay.session.root"), "modules": modules, **more}


def _share(function: Symbol, tests: set[str], observations: list[Any]) -> dict[str, Any]:
    """One function's part, the same whichever others were recorded with it."""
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
        "cases": spread(ordered, MAX_CASES),
        "unreplayable": sorted(unreplayable & tests),
        "tests": sorted(tests),
    }


def spread(items: Sequence[T], most: int) -> list[T]:
    """An even sample."""
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]


def targets_in(cases: Iterable[RecordedCase]) -> set[str]:
    steps = [step for case in cases for step in case.steps]
    return {key for step in steps for key in (step.target, step.made, _owner(step)) if key}


def built_inside(cases: Iterable[RecordedCase], packages: set[str]) -> set[str]:
    """The project's classes whose constructors appear within arguments."""
    steps = [step for case in cases for step in case.steps]
    recipes = [recipe for s in steps for _, recipe in (*s.positional, *s.keywords)]
    for recipe in recipes:
        recipes += recipe[2]
    names = {parts[0][1] for kind, _, parts in recipes if kind == "call" and parts[0][0] == "name"}
    return {name for name in names if re.split("[.:]", name)[0] in packages}


def _owner(step: RecordedStep) -> str | None:
    return step.target.rpartition(".")[0] if step.callee[0] == "attribute" else None


def seed_from(recorded: RecordedCase, catalog: Catalog) -> Seed:
    steps: list[Step] = []
    for given in recorded.steps:
        callee = catalog.publicly(node_from(given.callee))
        if callee.kind == "attribute" and callee.parts[0].kind == "call":
            # A receiver with a step of its own can be driven through its other methods.
            maker, *arguments = callee.parts[0].parts
            owner = _owner(given) or ""
            steps.append(Step(f"{given.name}r", owner, maker, tuple(arguments), made=owner))
            callee = callee.replaced((0,), Node("variable", steps[-1].name))
        arguments = tuple(map(catalog.publicly, _arguments(given, catalog[given.target])))
        style = STYLES.get(given.role, "call")
        steps.append(Step(given.name, given.target, callee, arguments, style, given.made))
    return Seed(joined(tuple(steps)), recorded.tests[0], recorded.work)


def _arguments(given: RecordedStep, signature: Signature) -> list[Node]:
    """A frame shows every parameter. Write the call as a caller would, with options by name."""
    positional = [(name, node_from(recipe)) for name, recipe in given.positional]
    named = [(name, node_from(recipe)) for name, recipe in given.keywords]
    while positional and not given.extra:
        parameter = signature.by_name.get(positional[-1][0])
        if not (parameter and parameter.optional and parameter.kind != "positional_only"):
            break
        named.insert(0, positional.pop())
    if signature.member in OPERATORS:
        # An operator passes only its operands, whatever else the method could take.
        positional = positional[: len(signature.positional)]
    extra = [node_from(recipe) for recipe in given.extra]
    options = [
        keyword(name, node) for name, node in named if not _is_default(name, node, signature)
    ]
    return [*(node for _, node in positional), *extra, *options]


def _is_default(name: str, node: Node, signature: Signature) -> bool:
    parameter = signature.by_name.get(name)
    if parameter is None or not parameter.optional:
        return False
    return node.kind == "hole" or repr(node) == repr(parameter.default)

"""Turns recorded calls into the cases that a search starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from patchgate.tasks.analysis.inputs.catalog import Catalog, Signature
from patchgate.tasks.analysis.inputs.recipes import (
    Case,
    Node,
    Step,
    StepStyle,
    join_cases,
    keyword,
)
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.inputs.recorded_calls import (
    RecordedCase,
    RecordedStep,
    SideName,
)
from patchgate.tasks.analysis.inputs.source import OPERATORS

STYLES: dict[str, StepStyle] = {"getter": "get", "setter": "set"}
HOLE = Node("hole")


@dataclass(frozen=True)
class Seed:
    """A recorded case, from which a search starts."""

    case: Case
    tests: list[str]
    """The tests or docstrings that made the call."""
    work: int
    """The number of Python calls that it made, which is a cost that no machine changes."""
    side: SideName = "base"
    """It is "candidate" if one of the patch's added or edited tests made the call."""

    @property
    def origin(self) -> str:
        return self.tests[0]


def choose_seeds(seeds: list[Seed], limit: int) -> list[Seed]:
    """Take at most `limit` seeds. The patch's own come first, and may have half of the places."""
    new = [seed for seed in seeds if seed.side == "candidate"]
    old = [seed for seed in seeds if seed.side == "base"]
    new = sample_evenly(new, max((limit + 1) // 2, limit - len(old)))
    return [*new, *sample_evenly(old, limit - len(new))]


def leave_out_defaults(recorded: RecordedCase, signatures: Mapping[str, Signature]) -> RecordedCase:
    """Make a hole of each value that is a default of the side on which the call was recorded.

    The test did not pass it, so the other side must be left to use its own default.
    """

    def punch(pairs: list[tuple[str, Node]], signature: Signature) -> list[tuple[str, Node]]:
        return [
            (name, HOLE if _is_default(name, value, signature) else value) for name, value in pairs
        ]

    steps = [
        replace(
            step, positional=punch(step.positional, known), keywords=punch(step.keywords, known)
        )
        if (known := signatures.get(step.target))
        else step
        for step in recorded.steps
    ]
    return replace(recorded, steps=steps)


def make_seed(recorded: RecordedCase, catalog: Catalog) -> Seed:
    """The case is empty if the base cannot be called as the test called its side."""
    steps: list[Step] = []
    for given in recorded.steps:
        if catalog[given.target].kind == "command":
            continue
        given = _name_forwarded_arguments(given, catalog[given.target])
        if recorded.side == "candidate":
            if given.target and given.target not in catalog.signatures:
                continue
            given = _fit_to_base(given, catalog[given.target])
        callee = catalog.use_public_names(given.callee)
        if callee.kind == "attribute" and callee.parts[0].kind == "call":
            # Make the object in a step of its own, so that its other methods can be called too.
            maker, *arguments = callee.parts[0].parts
            owner = given.owner or ""
            steps.append(Step(f"{given.name}r", owner, maker, tuple(arguments), made=owner))
            callee = callee.replace_at((0,), Node("variable", steps[-1].name))
        arguments = tuple(
            map(catalog.use_public_names, _write_arguments(given, catalog[given.target]))
        )
        style = STYLES.get(given.role, "call")
        steps.append(Step(given.name, given.target, callee, arguments, style, given.made))
    case = join_cases(_drop_orphans(steps))
    return Seed(case, recorded.tests, recorded.work, recorded.side)


def _drop_orphans(steps: list[Step]) -> Case:
    """Leave out the steps that need the result of one which is not there."""
    kept: dict[str, Step] = {}
    for step in steps:
        if step.uses() <= kept.keys():
            kept[step.name] = step
    return tuple(kept.values())


def _name_forwarded_arguments(given: RecordedStep, signature: Signature) -> RecordedStep:
    """The recorder sees `*args` where the signature knows whose parameters they are."""
    names = (parameter.name for parameter in signature.positional[len(given.positional) :])
    named = list(zip(names, given.extra, strict=False))
    return replace(given, positional=[*given.positional, *named], extra=given.extra[len(named) :])


def _fit_to_base(given: RecordedStep, signature: Signature) -> RecordedStep:
    """Rewrite a call that was made on the candidate, so that the base accepts it.

    The base would refuse a new parameter, which says nothing about how its callers fare.
    """
    if not given.target:
        return given
    values = dict(given.positional) | dict(given.keywords)
    positional = []
    for index, parameter in enumerate(signature.positional):
        name = parameter.name
        in_its_place = given.positional[index][0] if index < len(given.positional) else None
        if name not in values and in_its_place and in_its_place not in signature.by_name:
            name = in_its_place  # The parameter was renamed.
        positional.append((parameter.name, values.pop(name, HOLE)))
    declared = {*dict(given.positional), *given.keyword_only}
    keywords = [
        (name, value)
        for name, value in values.items()
        if name in signature.by_name or (signature.var_keyword and name not in declared)
    ]
    extra = given.extra if signature.var_positional else []
    return replace(given, positional=positional, extra=extra, keywords=keywords)


def _write_arguments(given: RecordedStep, signature: Signature) -> list[Node]:
    """Write the arguments as a caller would, with options by name and without the defaults.

    The recorder sees the value of every parameter, but not how or whether it was passed.
    """
    positional, named = list(given.positional), list(given.keywords)
    while positional and not given.extra:
        parameter = signature.by_name.get(positional[-1][0])
        if not (parameter and parameter.optional and parameter.kind != "positional_only"):
            break
        named.insert(0, positional.pop())
    if signature.member in OPERATORS:
        # An operator passes only its operands, whatever else the method could take.
        positional = positional[: len(signature.positional)]
    options = [
        keyword(name, node) for name, node in named if not _is_default(name, node, signature)
    ]
    return [*(node for _, node in positional), *given.extra, *options]


def _is_default(name: str, node: Node, signature: Signature) -> bool:
    parameter = signature.by_name.get(name)
    if parameter is None or not parameter.optional:
        return False
    return node.kind == "hole" or repr(node) == repr(parameter.default)

"""Puts an object to work once changed code has built it in a new way.

A parser, a validator or a matcher that is built wrongly looks fine until it is given something.
What it was built from is the best guess at what it is sensitive to.
"""

from collections.abc import Iterator

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.pool import Pool
from patchgate.tasks.analysis.inputs.recipes import (
    Case,
    Node,
    Step,
    literal,
    make_step_name,
    member,
    value_of,
)
from patchgate.tasks.analysis.inputs.sequence_moves import Start

MAX_METHODS = 2
MAX_CALLS_PER_METHOD = 2
MAX_VALUES_OF_A_TYPE = 2
MAX_LENGTH = 40
MAX_QUESTIONS = 2


def plan_uses(start: Start, catalog: Catalog, pool: Pool) -> Iterator[Case]:
    """Yield the case up to its object, with one call of a method that the tests often use."""
    maker, built = start.step, start.case[: start.position + 1]
    members = catalog[maker.made].members if maker.made else {}
    used = (name for name in pool.uses if name in members and not name.startswith("_"))
    for name in sorted(used, key=lambda name: -len(pool.uses[name]))[:MAX_METHODS]:
        callee = member(Node("variable", maker.name), name)
        step = Step(make_step_name(built), f"{maker.made}.{name}", callee)
        tested = [one for one in pool.uses[name] if not any(map(_needs_object, one.arguments))]
        for one in tested[:MAX_CALLS_PER_METHOD]:
            yield (*built, step.with_arguments(one.arguments))
        for example in tested[:1]:
            for value in _list_values_near(maker, value_of(example.arguments[0]).shape):
                yield (*built, step.with_arguments(example.arguments).with_value(0, literal(value)))


def add_questions(case: Case, catalog: Catalog) -> Case:
    """Go on with methods that take no arguments, which may show what the last call stored."""
    holder = case[-1].receiver
    makers = (one for one in case if one.made and holder == Node("variable", one.name))
    if not (holder and (maker := next(makers, None))):
        return case
    questions = [
        (name, target)
        for name, target in catalog[maker.made or ""].members.items()
        if catalog[target].kind == "method" and not catalog[target].parameters
        if not name.startswith("_")
    ]
    for name, target in questions[:MAX_QUESTIONS]:
        case = (*case, Step(make_step_name(case), target, member(holder, name)))
    return case


def _needs_object(argument: Node) -> bool:
    return argument.contains("variable") or argument.contains("hole")


def _list_values_near(maker: Step, shape: str) -> list[object]:
    """Return its numbers with their neighbours, or its texts at each of those lengths."""
    texts, numbers = (
        [node.value for node in maker.nodes() if node.shape == kind][-MAX_VALUES_OF_A_TYPE:]
        for kind in ("str", "int")
    )
    near = list(dict.fromkeys(number + step for number in numbers for step in (-1, 0, 1)))
    if shape != "str":
        return [*near] if shape in ("int", "float") else []
    lengths = [1, *(length for length in near if 1 < length <= MAX_LENGTH)]
    resized = ((text * length)[:length] for length in lengths for text in texts)
    return list(dict.fromkeys([*texts, *resized]))

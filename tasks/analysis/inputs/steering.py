"""Cases worth trying next, worked out from one that found something new."""

import math
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.constants import Constants, suggested_by
from patchgate.tasks.analysis.inputs.datetimes import around_now, closing, is_moment
from patchgate.tasks.analysis.inputs.declared_types import conforms
from patchgate.tasks.analysis.inputs.mutation import by_name, by_position, scribbled
from patchgate.tasks.analysis.inputs.recipes import (
    COLLECTIONS,
    MAX_NODES,
    Case,
    Node,
    Place,
    call,
    fresh_name,
    keyword,
    literal,
    value_of,
    with_step,
)
from patchgate.tasks.analysis.inputs.scalars import (
    FLOAT_EDGES,
    INTEGER_EDGES,
    TEXT_EDGES,
    as_number,
)
from patchgate.tasks.analysis.inputs.values import TIME_UNITS, Values

MAX_LEAVES = 10
MAX_MOMENTS = 3
MAX_PER_OPTION = 10
Leaf = tuple[int, int, Place, Node]


def leaves(case: Case, index: int) -> list[Leaf]:
    """Step, argument, place and node of the values in a case, those of step `index` first."""
    found = (
        leaf
        for leaf in _parts(case, index)
        if leaf[3].kind in ("literal", "dict", *COLLECTIONS)
        or leaf[3].shape == "datetime:timedelta"
    )
    return list(islice(found, MAX_LEAVES))


def _moments(case: Case, index: int) -> list[Leaf]:
    return list(islice((leaf for leaf in _parts(case, index) if is_moment(leaf[3])), MAX_MOMENTS))


def _parts(case: Case, index: int) -> Iterator[Leaf]:
    for at in (index, *(at for at in reversed(range(len(case))) if at != index)):
        for position, argument in enumerate(case[at].arguments):
            for place, node in islice(value_of(argument).walk(), 8):
                yield at, position, place, node


def with_leaf(case: Case, leaf: Leaf, new: Node) -> Case:
    at, position, place, _ = leaf
    value = value_of(case[at].arguments[position]).replaced(place, new)
    return with_step(case, at, case[at].with_value(position, value))


class Steering:
    def __init__(self, catalog: Catalog, values: Values, constants: Constants) -> None:
        self._catalog = catalog
        self._values = values
        self._constants = constants

    def boundaries(self, case: Case, index: int) -> Iterator[Case]:
        """Each value in turn set to what the changed code's constants suggest, then to an edge."""
        numbers = [n for c in self._constants.near_numbers[:8] for n in suggested_by(c)]
        numbers += (*INTEGER_EDGES[:5], *FLOAT_EDGES[:6])
        texts = self._constants.near_texts[:8]
        for leaf in _moments(case, index):
            for moved in around_now(leaf[3], self._constants.near_numbers[:3]):
                yield with_leaf(case, leaf, moved)
        for leaf in leaves(case, index)[:6]:
            node = leaf[3]
            if node.shape in ("int", "float"):
                yield from self._with_numbers(case, leaf, numbers)
            elif node.shape == "str":
                added = (
                    f
                    for t in texts
                    for f in (t, node.value + t, t + node.value, f"{t} {node.value}")
                )
                yield from (with_leaf(case, leaf, literal(t)) for t in (*added, *TEXT_EDGES[:6]))
            elif node.shape == "datetime:timedelta":
                for unit, amount in product(TIME_UNITS, [0, 1, *self._constants.near_numbers[:3]]):
                    yield with_leaf(case, leaf, call(node.shape, keyword(unit, literal(amount))))
            elif node.kind != "literal":
                parts = node.parts
                for other in (parts[::-1], (), parts[:1], parts[:1] + parts, parts + parts[-1:]):
                    yield with_leaf(case, leaf, node._replace(parts=other))

    def options(self, case: Case, index: int) -> Iterator[Case]:
        """The same values with each option in turn, then passed in other ways."""
        for at in dict.fromkeys([index, *(at for at, step in enumerate(case) if step.made)]):
            step = case[at]
            signature = self._catalog[step.target]
            for position, (parameter, _) in enumerate(signature.bound(step)):
                for value in self._values.known(step.target, parameter)[
                    : MAX_PER_OPTION * parameter.optional
                ]:
                    yield with_step(case, at, step.with_value(position, value))
            for option in signature.unused(step) if step.style == "call" else ():
                for value in self._values.known(step.target, option)[:MAX_PER_OPTION]:
                    longer = step.with_arguments((*step.arguments, keyword(option.name, value)))
                    yield with_step(case, at, longer)
                    if value.shape == "bool":
                        yield with_step(case, at, by_position(longer, self._catalog))
            if step.style == "call":
                yield with_step(case, at, by_name(step, self._catalog))
                yield with_step(case, at, by_position(step, self._catalog))

    def repeats(self, case: Case, index: int, gave: str) -> Iterator[Case]:
        """The call again: as it was, after its result is modified, and with a look-alike value."""
        case = case[: index + 1]
        step = case[index]
        twice = (*case, step._replace(name=fresh_name(case)))
        yield twice
        if gave in ("list", "dict", "set"):
            yield (*case, *scribbled(step, gave, case))
        for leaf in (leaf for leaf in leaves(case, index) if leaf[0] == index):
            for first, second in self._look_alikes(case, leaf):
                both = with_leaf(twice, leaf, first)
                yield with_leaf(both, (index + 1, *leaf[1:]), second)

    def _look_alikes(self, case: Case, leaf: Leaf) -> Iterator[tuple[Node, Node]]:
        """Pairs that a careless cache takes for one value."""
        node = leaf[3]
        yield node, self._values.mutated(node)
        if node.shape == "str":
            yield node, literal(node.value.swapcase())
        if node.shape in ("int", "float"):
            yield literal(type(node.value)(-1)), literal(type(node.value)(-2))
            if self._takes(case, leaf, 0.0):
                yield literal(0.0), literal(-0.0)
            if self._takes(case, leaf, 1.0) and self._takes(case, leaf, 1):
                yield literal(1), literal(1.0)

    def toward(self, case: Case, index: int, left: Any, right: Any) -> Iterator[Case]:
        """Changes that might make the two sides of a comparison equal."""
        for goal in right[:12] if isinstance(right, list) else [right]:
            yield from self._option_set_to(case, left, goal)
            for leaf in leaves(case, index):
                if isinstance(left, str):
                    yield from _substitutions(case, leaf, left, goal)
                elif left != goal:
                    yield from self._closer(case, leaf, left, goal)
                elif leaf[3].shape in ("int", "float"):
                    yield from self._with_numbers(
                        case, leaf, [leaf[3].value + 1, leaf[3].value - 1]
                    )

    def in_time(self, case: Case, index: int, left: Any, right: Any) -> Iterator[Case]:
        """The same, by moving a date or a duration."""
        goals = right[:4] if isinstance(right, list) else [right]
        for goal, leaf in product([] if isinstance(left, str) else goals, _moments(case, index)):
            yield from (with_leaf(case, leaf, moved) for moved in closing(leaf[3], goal - left))

    def _option_set_to(self, case: Case, left: Any, right: Any) -> Iterator[Case]:
        """One side of the comparison may be an option that was left at its default."""
        for at, step in enumerate(case):
            for option in self._catalog[step.target].unused(step) if left != right else ():
                for default, other in ((left, right), (right, left)):
                    if repr(option.default) == repr(literal(default)):
                        chosen = keyword(option.name, literal(other))
                        yield with_step(case, at, step.with_arguments((*step.arguments, chosen)))

    def _closer(self, case: Case, leaf: Leaf, left: float, right: float) -> Iterator[Case]:
        node, gap = leaf[3], right - left
        if node.shape in ("int", "float") and abs(node.value) < 1e50 and abs(gap) < 1e50:
            value = node.value
            guesses = [
                value + gap,
                value - gap,
                *[right] * (value == left),
                *[left] * (value == right),
            ]
            for ratio in (right / left, left / right) if left and right else ():
                guesses += [value * ratio, math.ceil(value * ratio)] if abs(ratio) < 1e50 else []
            if isinstance(gap, int) and abs(gap) < 70:
                guesses += [value * 10**gap, value * 2**gap]
            yield from self._with_numbers(case, leaf, guesses)
        elif isinstance(gap, int) and abs(gap) < 2000:
            items = node.value if node.shape in ("str", "bytes") else node.parts
            if items and node.kind != "call" and len(items) in (left, right):
                length = right if len(items) == left else left
                for resized in ((items * 2001)[: int(length) + extra] for extra in (0, 1)):
                    sized = node._replace(parts=resized) if node.parts else literal(resized)
                    if sized.bulk() < MAX_NODES:
                        yield with_leaf(case, leaf, sized)

    def _with_numbers(self, case: Case, leaf: Leaf, numbers: list[float]) -> Iterator[Case]:
        kind = type(leaf[3].value)
        takes_floats = self._takes(case, leaf, 0.5)
        for number in numbers:
            fitting = as_number(number, kind)
            if fitting is None and takes_floats:
                fitting = as_number(number, float)
            if fitting is not None:
                yield with_leaf(case, leaf, literal(fitting))

    def _takes(self, case: Case, leaf: Leaf, number: float) -> bool:
        """Whether the declared type, or failing that the tests, allow such a number there."""
        at, position, place, node = leaf
        step = case[at]
        parameter = self._catalog[step.target].parameter(position, step.arguments[position])
        if type(node.value) is type(number):
            return True
        if parameter.type[0] in ("any", "unknown") or place:
            known = () if place else self._values.known(step.target, parameter)
            return any(value.shape == type(number).__name__ for value in known)
        return conforms(literal(number), parameter.type)


def _substitutions(case: Case, leaf: Leaf, left: str, right: str) -> Iterator[Case]:
    text = leaf[3].value
    if isinstance(text, str) and left != right:
        for old, new in ((left, right), (right, left)):
            at = text.lower().find(old.lower()) if old else -1
            if at >= 0:
                yield with_leaf(case, leaf, literal(text[:at] + new + text[at + len(old) :]))

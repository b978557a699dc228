"""Finds the values inside a case's arguments that the planned moves can replace."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.datetimes import is_date_or_duration
from patchgate.tasks.analysis.inputs.recipes import (
    COLLECTIONS,
    Case,
    Node,
    Place,
    replace_step,
    value_of,
)

# A planned move makes several cases for each leaf, so only the first few leaves are used.
MAX_LEAVES = 10
MAX_DATES = 3
MAX_NODES_PER_ARGUMENT = 8


class Leaf(NamedTuple):
    """A value that is replaced as a whole, and where in its case it is."""

    step_index: int
    argument_index: int
    place: Place
    node: Node

    @property
    def is_number(self) -> bool:
        return self.node.shape in ("int", "float")


def list_leaves(case: Case, first_step: int) -> list[Leaf]:
    """List the scalars, collections and durations, beginning with those of `first_step`."""
    leaves = (
        leaf
        for leaf in _walk_arguments(case, first_step)
        if leaf.node.kind in ("literal", "dict", *COLLECTIONS)
        or leaf.node.shape == "datetime:timedelta"
    )
    return list(islice(leaves, MAX_LEAVES))


def list_dates(case: Case, first_step: int) -> list[Leaf]:
    """List the dates and durations, beginning with those of `first_step`."""
    dates = (leaf for leaf in _walk_arguments(case, first_step) if is_date_or_duration(leaf.node))
    return list(islice(dates, MAX_DATES))


def replace_leaf(case: Case, leaf: Leaf, new: Node) -> Case:
    step = case[leaf.step_index]
    value = value_of(step.arguments[leaf.argument_index]).replace_at(leaf.place, new)
    return replace_step(case, leaf.step_index, step.with_value(leaf.argument_index, value))


def _walk_arguments(case: Case, first_step: int) -> Iterator[Leaf]:
    other_steps = (index for index in reversed(range(len(case))) if index != first_step)
    for step_index in (first_step, *other_steps):
        for argument_index, argument in enumerate(case[step_index].arguments):
            for place, node in islice(value_of(argument).walk(), MAX_NODES_PER_ARGUMENT):
                yield Leaf(step_index, argument_index, place, node)

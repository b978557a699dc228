"""Puts a value that makes a helper differ into the calls that are known to reach that helper."""

import re
from collections.abc import Iterator
from itertools import islice

from patchgate.tasks.analysis.inputs.recipes import Case, Node, literal, replace_step, value_of

MAX_NODES_PER_ARGUMENT = 40
MAX_WORDS_PER_TEXT = 8
NUMBER_OR_WORD = re.compile(r"\d+(?:\.\d+)?|\w+")

Swap = tuple[list[Node], Node]
"""The values that a helper's parameter got during the tests, and the one that differs."""


def are_passed_on(carriers: list[Case], swaps: list[Swap]) -> bool:
    """Tell whether the helper's arguments plainly come from its callers' own.

    If so, the swapped calls did offer it the values that differ, and the callers turned them away.
    """
    nodes = [node for case in carriers for *_, node in _walk_arguments(case)]

    def is_among_arguments(value: Node) -> bool:
        text = _spell(value)
        return any(
            node == value or (text and node.shape == "str" and text in node.value) for node in nodes
        )

    return bool(swaps) and all(
        recorded and all(map(is_among_arguments, recorded[:3])) for recorded, _ in swaps
    )


def swap_recorded_values(carriers: list[Case], swaps: list[Swap]) -> Iterator[Case]:
    """Yield each call with the new values wherever it holds one that the helper was given."""
    for case in carriers:
        with_all = case
        for recorded, differing in swaps:
            yield from islice(_swap_once(case, recorded, differing), MAX_WORDS_PER_TEXT)
            with_all = next(_swap_once(with_all, recorded, differing), with_all)
        yield with_all


def _swap_once(case: Case, recorded: list[Node], differing: Node) -> Iterator[Case]:
    texts = [text for text in map(_spell, recorded) if text]
    for at, index, place, node in _walk_arguments(case):
        if node in recorded:
            yield _replace_node(case, at, index, place, differing)
        elif node.shape == "str" and (new := _spell(differing)) is not None:
            for old in (text for text in texts if text in node.value):
                swapped = literal(node.value.replace(old, new, 1))
                yield _replace_node(case, at, index, place, swapped)


def swap_similar_values(carriers: list[Case], swaps: list[Swap]) -> Iterator[Case]:
    """Yield each call with a new value in any place where it might fit."""
    for case in carriers:
        for at, index, place, node in _walk_arguments(case):
            for _, differing in swaps:
                if node.shape == differing.shape:
                    yield _replace_node(case, at, index, place, differing)
                if node.shape == "str" and (new := _spell(differing)) is not None:
                    for word in islice(NUMBER_OR_WORD.finditer(node.value), MAX_WORDS_PER_TEXT):
                        text = node.value[: word.start()] + new + node.value[word.end() :]
                        yield _replace_node(case, at, index, place, literal(text))


def _spell(node: Node) -> str | None:
    """Return how the value would stand inside a text that a caller parses."""
    return str(node.value) if node.shape in ("str", "int", "float") else None


def _walk_arguments(case: Case) -> Iterator[tuple[int, int, tuple[int, ...], Node]]:
    """Yield each value in a case, with its step, its argument and its place in that argument."""
    for at, step in enumerate(case):
        for index, argument in enumerate(step.arguments):
            for place, node in islice(value_of(argument).walk(), MAX_NODES_PER_ARGUMENT):
                if node.kind not in ("pair", "keyword", "name"):
                    yield at, index, place, node


def _replace_node(case: Case, at: int, index: int, place: tuple[int, ...], new: Node) -> Case:
    step = case[at]
    value = value_of(step.arguments[index]).replace_at(place, new)
    return replace_step(case, at, step.with_value(index, value))

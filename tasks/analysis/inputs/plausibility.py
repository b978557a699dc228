"""Rates whether a caller could have meant a call, going by the annotations and the tests."""

from enum import IntEnum
from itertools import islice
from typing import Any

from patchgate.tasks.analysis.inputs.catalog import Catalog, Parameter
from patchgate.tasks.analysis.inputs.declared_types import conforms
from patchgate.tasks.analysis.inputs.recipes import Node, Step
from patchgate.tasks.analysis.inputs.values import Pool

MAX_NODES_RATED = 200
Shapes = frozenset[tuple[int, str]]


class Fit(IntEnum):
    """How well a call's arguments suit its parameters, from worst to best."""

    OUTSIDE_DECLARED_TYPES = 0
    UNLIKE_THE_TESTS = 1
    """No annotation settles it, and the tests pass other types."""
    UNKNOWN = 2
    """Neither an annotation nor a test says what the parameter takes."""
    WELL_TYPED = 3


class InputChecker:
    def __init__(self, catalog: Catalog, pool: Pool) -> None:
        self._catalog = catalog
        self._pool = pool
        self._tested_shapes: dict[tuple[str, str], Shapes] = {}

    def rate(self, step: Step) -> Fit:
        """A call fits as well as its worst argument."""
        arguments = self._catalog[step.target].bound(step)
        fits = (self._rate_argument(step.target, *argument) for argument in arguments)
        return min(fits, default=Fit.WELL_TYPED)

    def _rate_argument(self, target: str, parameter: Parameter, value: Node) -> Fit:
        tested = self._pool.passed(target, parameter.name)
        if not conforms(value, parameter.type):
            # Annotations are often narrower than the code, and then the tests know better.
            examples = filter(None, [*tested, parameter.default])
            excused = {node.shape for node in examples if not conforms(node, parameter.type)}
            return Fit.WELL_TYPED if value.shape in excused else Fit.OUTSIDE_DECLARED_TYPES
        if value.kind == "variable" or _is_fully_declared(parameter.type):
            return Fit.WELL_TYPED
        key = (target, parameter.name)
        if key not in self._tested_shapes:
            examples = filter(None, [*tested, parameter.default])
            self._tested_shapes[key] = frozenset().union(*map(_list_shapes, examples))
        if _list_shapes(value) <= self._tested_shapes[key]:
            return Fit.WELL_TYPED
        return Fit.UNLIKE_THE_TESTS if tested else Fit.UNKNOWN


def _is_fully_declared(declared: list[Any]) -> bool:
    """True for `list[int]`, and false for a bare `list` or for `dict[str, Any]`."""
    kind, *inner = declared
    if kind in ("literal", "class", "record"):
        return True
    return kind not in ("any", "unknown", "callable") and all(map(_is_fully_declared, inner))


def _list_shapes(value: Node) -> Shapes:
    """The types within a value, each with its depth: `[1]` has a list at 0 and an int at 1."""
    nodes = islice(value.walk(), MAX_NODES_RATED)
    return frozenset((len(place), node.shape) for place, node in nodes)

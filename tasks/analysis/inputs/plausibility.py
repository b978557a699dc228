"""Rates whether a caller could have meant a call, going by the annotations and the tests."""

from enum import IntEnum
from itertools import islice

from patchgate.tasks.analysis.inputs.catalog import Catalog, Parameter
from patchgate.tasks.analysis.inputs.pool import Pool
from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step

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
        arguments = self._catalog[step.target].bind(step)
        fits = (self.rate_argument(step.target, *argument) for argument in arguments)
        return min(fits, default=Fit.WELL_TYPED)

    def count_strange_arguments(self, case: Case) -> int:
        """Count the arguments whose outermost type neither an annotation nor a test has there."""
        return sum(
            self.rate_argument(step.target, parameter, value) < Fit.WELL_TYPED
            and all(
                value.shape != one.shape
                for one in self._pool.get_passed(step.target, parameter.name)
            )
            for step in case
            for parameter, value in self._catalog[step.target].bind(step)
        )

    def rate_argument(self, target: str, parameter: Parameter, value: Node) -> Fit:
        tested = self._pool.get_passed(target, parameter.name)
        if not parameter.type.accepts(value):
            # Annotations are often narrower than the code, and then the tests know better.
            examples = filter(None, [*tested, parameter.default])
            excused = {node.shape for node in examples if not parameter.type.accepts(node)}
            return Fit.WELL_TYPED if value.shape in excused else Fit.OUTSIDE_DECLARED_TYPES
        if any(map(self._is_built_wrongly, _list_calls(value))):
            return Fit.OUTSIDE_DECLARED_TYPES
        if value.kind == "variable" or parameter.type.is_fully_declared:
            return Fit.WELL_TYPED
        key = (target, parameter.name)
        if key not in self._tested_shapes:
            examples = filter(None, [*tested, parameter.default])
            self._tested_shapes[key] = frozenset().union(*map(_list_shapes, examples))
        if _list_shapes(value) <= self._tested_shapes[key]:
            return Fit.WELL_TYPED
        return Fit.UNLIKE_THE_TESTS if tested else Fit.UNKNOWN

    def _is_built_wrongly(self, construction: Node) -> bool:
        """Tell whether an object is made from values outside its own class's annotations."""
        signature = self._catalog.get_class(construction.shape)

        def list_misfits(call: Node) -> set[tuple[str, Shapes]]:
            bound = signature.bind(Step("", signature.target, call.parts[0], call.parts[1:]))
            return {
                (parameter.name, _list_shapes(value))
                for parameter, value in bound
                if value != parameter.default and not parameter.type.accepts(value)
            }

        misfits = list_misfits(construction)
        tested = self._pool.get_by_shape(construction.shape) if misfits else []
        return bool(misfits.difference(*map(list_misfits, tested)))


def _list_calls(value: Node) -> list[Node]:
    nodes = islice(value.walk(), MAX_NODES_RATED)
    return [node for _, node in nodes if node.kind == "call"]


def _list_shapes(value: Node) -> Shapes:
    """List the types in a value, each with its depth: `[1]` has a list at 0 and an int at 1."""
    nodes = islice(value.walk(), MAX_NODES_RATED)
    shapes = ((len(place), "str" if node.kind == "file" else node.shape) for place, node in nodes)
    return frozenset(shapes)

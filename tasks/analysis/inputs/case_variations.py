"""Lists the likely variations of a whole case, from those of each of its arguments."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.catalog import Catalog, Parameter
from patchgate.tasks.analysis.inputs.hints import Hints, simplify_name
from patchgate.tasks.analysis.inputs.recipes import Case, Node, literal, replace_step
from patchgate.tasks.analysis.inputs.sequence_moves import Start
from patchgate.tasks.analysis.inputs.series import Series
from patchgate.tasks.analysis.inputs.values import STARTING_SCALARS, Values
from patchgate.tasks.analysis.inputs.variations import AIMED, Doubt, Variation, list_series

MAX_STEPS = 6
EARLIER_CALL = 0.4
"""The factor for a call that neither reached the change nor made an object."""
MAX_KNOWN_VALUES = 6
TAKES_ITERATORS = ("iterable", "iterator", "callable", "any", "unknown")


class CaseVariation(NamedTuple):
    case: Case
    doubt: Doubt


class CaseVariations:
    def __init__(self, catalog: Catalog, values: Values, hints: Hints) -> None:
        self._catalog = catalog
        self._values = values
        self._hints = hints

    def list_series(self, start: Start) -> Iterator[Series[CaseVariation]]:
        case = start.case
        nearest_first = sorted(range(len(case)), key=lambda at: abs(at - start.position))
        for at in nearest_first[:MAX_STEPS]:
            factor = 1 if at == start.position or case[at].made else EARLIER_CALL
            dropped = Series(AIMED, self._drop_options(case, at))
            for series in (*self._vary_arguments(case, at), *self._vary_options(case, at), dropped):
                yield Series(series.weight * factor, series.items)

    def plan_fewer_options(self, start: Start) -> Iterator[Case]:
        return (variation.case for variation in self._drop_options(start.case, start.position))

    def _vary_arguments(self, case: Case, at: int) -> Iterator[Series[CaseVariation]]:
        step = case[at]

        def put(index: int, parameter: Parameter, new: Variation) -> CaseVariation | None:
            doubt = _weigh_doubt(parameter, new)
            if doubt is None:
                return None
            return CaseVariation(replace_step(case, at, step.with_value(index, new.node)), doubt)

        for index, (parameter, value) in enumerate(self._catalog[step.target].bind(step)):
            others = [Variation(node) for node in _list_other_types(parameter, value)]
            for series in (*list_series(value, self._hints, parameter.name), Series(AIMED, others)):
                yield series.convert(partial(put, index, parameter))

    def _drop_options(self, case: Case, at: int) -> Iterator[CaseVariation]:
        """A test of options that go together seldom tries each of them alone."""
        step = case[at]
        options = {
            index
            for index, (parameter, _) in enumerate(self._catalog[step.target].bind(step))
            if parameter.optional and step.arguments[index].kind == "keyword"
        }
        dropped = [{index} for index in sorted(options)]
        # The first argument is mostly the input itself, even where it has a default.
        others = options - {0}
        dropped += [others - {index} for index in sorted(others)] if len(others) > 2 else []
        for indexes in dropped:
            rest = (one for index, one in enumerate(step.arguments) if index not in indexes)
            yield CaseVariation(replace_step(case, at, step.with_arguments(rest)), Doubt.NONE)

    def _vary_options(self, case: Case, at: int) -> Iterator[Series[CaseVariation]]:
        """Set the options that flow into the changed code, and that the call leaves out."""
        step = case[at]

        def put(option: Parameter, new: Variation) -> CaseVariation | None:
            doubt = _weigh_doubt(option, new)
            if doubt is None:
                return None
            longer = step.with_keyword(option.name, new.node)
            return CaseVariation(replace_step(case, at, longer), doubt)

        unused = self._catalog[step.target].list_unused_options(step)
        for option in unused if step.style == "call" else ():
            if simplify_name(option.name) not in self._hints.names:
                continue
            known = self._values.list_known(step.target, option)[:MAX_KNOWN_VALUES]
            yield Series(AIMED, map(Variation, known)).convert(partial(put, option))
            if example := next((node for node in known if node.shape != "NoneType"), None):
                for series in list_series(example, self._hints, option.name):
                    yield series.convert(partial(put, option), EARLIER_CALL)


def _list_other_types(parameter: Parameter, value: Node) -> list[Node]:
    """Tests often use only one of the types that an annotation allows."""
    kinds = (one.kind for one in parameter.type.alternatives if not one.accepts(value))
    return [literal(STARTING_SCALARS[kind]) for kind in kinds if kind in STARTING_SCALARS]


def _weigh_doubt(parameter: Parameter, new: Variation) -> Doubt | None:
    """An annotation may settle the doubt. Return None if it rules the value out."""
    if new.doubt is not Doubt.LOOK_ALIKE or new.node.shape != "builtins:iter":
        return new.doubt
    kinds = {declared.kind for declared in parameter.type.alternatives}
    if kinds & {"iterable", "iterator"}:
        return Doubt.NONE
    return new.doubt if kinds.intersection(TAKES_ITERATORS) else None

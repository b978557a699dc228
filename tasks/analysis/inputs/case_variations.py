"""Lists the likely variations of a whole case, from those of each of its arguments."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.catalog import Catalog, Parameter
from patchgate.tasks.analysis.inputs.fields import Fields, vary_fields
from patchgate.tasks.analysis.inputs.hints import Hints, simplify_name
from patchgate.tasks.analysis.inputs.recipes import Case, Node, literal, replace_step
from patchgate.tasks.analysis.inputs.sequence_moves import Start
from patchgate.tasks.analysis.inputs.series import Series
from patchgate.tasks.analysis.inputs.stand_ins import OF_EVERY_KIND
from patchgate.tasks.analysis.inputs.values import STARTING_SCALARS, Values
from patchgate.tasks.analysis.inputs.variations import AIMED, Doubt, Variation, list_series

MAX_STEPS = 6
EARLIER_CALL = 0.4
"""The factor for a call that neither reached the change nor made an object."""
MAX_KNOWN_VALUES = 6
MAX_CASES_PER_PARAMETER = 24
MIN_TYPES_OF_ANYTHING = 3
"""A parameter that the tests give this many unrelated types is meant to take others too."""
TAKES_ITERATORS = ("iterable", "iterator", "callable", "any", "unknown")


class CaseVariation(NamedTuple):
    case: Case
    doubt: Doubt


class CaseVariations:
    def __init__(self, catalog: Catalog, values: Values, hints: Hints) -> None:
        self._catalog = catalog
        self._values = values
        self._hints = hints
        self._times_varied: Counter[Hashable] = Counter()

    def list_series(
        self, start: Start, group: Hashable, fields: Sequence[Fields] = ()
    ) -> Iterator[Series[CaseVariation]]:
        """Within a group, the first cases that pass a parameter count most for that parameter.

        So an option that only a late test passes is varied as much as any other. `fields` has, for
        each step, the settings of the object that it made.
        """
        case = start.case
        nearest_first = sorted(range(len(case)), key=lambda at: abs(at - start.position))
        seen: set[Hashable] = set()
        for at in nearest_first[:MAX_STEPS]:
            factor = 1 if at == start.position or case[at].made else EARLIER_CALL
            for name, several in self._list_by_parameter(case, at, fields[at] if fields else {}):
                key = (group, case[at].target, name)
                self._times_varied[key] += key not in seen
                seen.add(key)
                if (times := self._times_varied[key]) <= MAX_CASES_PER_PARAMETER:
                    yield from (Series(one.weight * factor / times, one.items) for one in several)

    def plan_fewer_options(self, start: Start) -> Iterator[Case]:
        return (variation.case for variation in self._drop_options(start.case, start.position))

    def _list_by_parameter(
        self, case: Case, at: int, fields: Fields
    ) -> Iterator[tuple[str, Iterable[Series[CaseVariation]]]]:
        step, signature = case[at], self._catalog[case[at].target]
        for index, (parameter, value) in enumerate(signature.bind(step)):
            yield parameter.name, self._vary_argument(case, at, index, parameter, value)
        for option in signature.list_unused_options(step) if step.style == "call" else ():
            if simplify_name(option.name) in self._hints.names:
                yield f"with {option.name}", self._vary_option(case, at, option)
        for name, several in vary_fields(case, at, fields, self._hints):
            yield f".{name}", (series.convert(_mark_as_field) for series in several)
        yield "fewer options", [Series(AIMED, self._drop_options(case, at))]

    def _vary_argument(
        self, case: Case, at: int, index: int, parameter: Parameter, value: Node
    ) -> Iterator[Series[CaseVariation]]:
        def put(new: Variation) -> CaseVariation | None:
            doubt = _weigh_doubt(parameter, new)
            if doubt is None:
                return None
            varied = case[at].with_value(index, new.node)
            return CaseVariation(replace_step(case, at, varied), doubt)

        others = [Variation(node) for node in _list_other_types(parameter, value)]
        for series in (*list_series(value, self._hints, parameter.name), Series(AIMED, others)):
            yield series.convert(put)
        if self._takes_anything(case[at].target, parameter):
            yield Series(1, (Variation(one, Doubt.STRANGER) for one in OF_EVERY_KIND)).convert(put)

    def _takes_anything(self, target: str, parameter: Parameter) -> bool:
        if parameter.type.is_informative:
            return False
        passed = self._values.pool.get_passed(target, parameter.name)
        shapes = {node.shape for node in passed} - {"NoneType", "float", "bool", "tuple"}
        return len(shapes) >= MIN_TYPES_OF_ANYTHING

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

    def _vary_option(
        self, case: Case, at: int, option: Parameter
    ) -> Iterator[Series[CaseVariation]]:
        """Set an option that flows into the changed code, and that the call leaves out."""
        step = case[at]

        def put(new: Variation) -> CaseVariation | None:
            doubt = _weigh_doubt(option, new)
            if doubt is None:
                return None
            longer = step.with_keyword(option.name, new.node)
            return CaseVariation(replace_step(case, at, longer), doubt)

        known = self._values.list_known(step.target, option)[:MAX_KNOWN_VALUES]
        yield Series(AIMED, map(Variation, known)).convert(put)
        if example := next((node for node in known if node.shape != "NoneType"), None):
            for series in list_series(example, self._hints, option.name):
                yield series.convert(put, EARLIER_CALL)


def _mark_as_field(case: Case) -> CaseVariation:
    return CaseVariation(case, Doubt.FIELD)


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

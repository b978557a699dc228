"""Planned moves: the cases that are worth trying after one that found something new.

Random moves would get to most of these in the end. Planning them makes sure that the likeliest
are tried, and tried early. Each method whose name begins with `_try` is one move.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from patchgate.tasks.analysis.inputs.call_moves import pass_by_name, pass_by_position
from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.constants import Constants, suggest_numbers
from patchgate.tasks.analysis.inputs.datetimes import TIME_UNITS, move_around_now, move_by_gap
from patchgate.tasks.analysis.inputs.leaves import Leaf, list_dates, list_leaves, replace_leaf
from patchgate.tasks.analysis.inputs.number_moves import (
    FLOAT_EDGES,
    INTEGER_EDGES,
    convert_number,
)
from patchgate.tasks.analysis.inputs.recipes import (
    MAX_NODES,
    Case,
    Node,
    call,
    keyword,
    literal,
    make_step_name,
    replace_step,
)
from patchgate.tasks.analysis.inputs.sequence_moves import (
    MUTABLE_RESULTS,
    Start,
    mutate_result_then_repeat,
)
from patchgate.tasks.analysis.inputs.text_moves import TEXT_EDGES
from patchgate.tasks.analysis.inputs.uses import add_questions
from patchgate.tasks.analysis.inputs.values import Values

Operand = float | str
"""One side of a comparison that the code made. The guest reports a date as its seconds."""

# These limits keep the plans for one case to a small part of the budget.
MAX_BOUNDARY_LEAVES = 6
MAX_CONSTANTS = 8
MAX_TIME_CONSTANTS = 3
MAX_VALUES_PER_OPTION = 10
MAX_GOALS = 12
MAX_DATE_GOALS = 4
PLANNED_NUMBER_EDGES = (*INTEGER_EDGES[:5], *FLOAT_EDGES[:6])
PLANNED_TEXT_EDGES = TEXT_EDGES[:6]

# These limits keep a guess from overflowing, or from growing too large to run.
MAX_MAGNITUDE = 1e50
MAX_EXPONENT_GAP = 70
MAX_LENGTH_GAP = 2000


class Steering:
    def __init__(self, catalog: Catalog, values: Values, constants: Constants) -> None:
        self._catalog = catalog
        self._values = values
        self._constants = constants

    def plan_boundaries(self, start: Start) -> Iterator[Case]:
        """Set each value in turn to what the changed code's constants suggest, then to an edge."""
        case = start.case
        for leaf in list_dates(case, start.position):
            yield from self._try_dates_around_now(case, leaf)
        for leaf in list_leaves(case, start.position)[:MAX_BOUNDARY_LEAVES]:
            if leaf.is_number:
                yield from self._try_boundary_numbers(case, leaf)
            elif leaf.node.shape == "str":
                yield from self._try_boundary_texts(case, leaf)
            elif leaf.node.shape == "datetime:timedelta":
                yield from self._try_boundary_durations(case, leaf)
            elif leaf.node.kind != "literal":
                yield from self._try_boundary_collections(case, leaf)

    def _try_dates_around_now(self, case: Case, leaf: Leaf) -> Iterator[Case]:
        days = self._constants.near_numbers[:MAX_TIME_CONSTANTS]
        for moved in move_around_now(leaf.node, days):
            yield replace_leaf(case, leaf, moved)

    def _try_boundary_numbers(self, case: Case, leaf: Leaf) -> Iterator[Case]:
        for constant in self._constants.near_numbers[:MAX_CONSTANTS]:
            yield from self._set_number(case, leaf, suggest_numbers(constant))
        yield from self._set_number(case, leaf, PLANNED_NUMBER_EDGES)

    def _try_boundary_texts(self, case: Case, leaf: Leaf) -> Iterator[Case]:
        text = leaf.node.value
        for constant in self._constants.near_texts[:MAX_CONSTANTS]:
            for new in (constant, text + constant, constant + text, f"{constant} {text}"):
                yield replace_leaf(case, leaf, literal(new))
        for edge in PLANNED_TEXT_EDGES:
            yield replace_leaf(case, leaf, literal(edge))

    def _try_boundary_durations(self, case: Case, leaf: Leaf) -> Iterator[Case]:
        amounts = [0, 1, *self._constants.near_numbers[:MAX_TIME_CONSTANTS]]
        for unit, amount in product(TIME_UNITS, amounts):
            yield replace_leaf(case, leaf, call(leaf.node.shape, keyword(unit, literal(amount))))

    def _try_boundary_collections(self, case: Case, leaf: Leaf) -> Iterator[Case]:
        """Try it reversed, empty, with one item, and with its first or last item twice."""
        items = leaf.node.parts
        for others in (items[::-1], (), items[:1], items[:1] + items, items + items[-1:]):
            yield replace_leaf(case, leaf, leaf.node._replace(parts=others))

    def plan_options(self, start: Start) -> Iterator[Case]:
        """Keep the values, and vary the options of the call and of the case's constructors."""
        case = start.case
        constructors = (at for at, step in enumerate(case) if step.made)
        for at in dict.fromkeys([start.position, *constructors]):
            yield from self._try_other_values_of_options(case, at)
            if case[at].style == "call":
                yield from self._try_unused_options(case, at)
                yield from self._try_other_ways_of_passing(case, at)

    def _try_other_values_of_options(self, case: Case, at: int) -> Iterator[Case]:
        step = case[at]
        for index, (parameter, _) in enumerate(self._catalog[step.target].bind(step)):
            known = self._values.list_known(step.target, parameter) if parameter.optional else []
            for value in known[:MAX_VALUES_PER_OPTION]:
                yield replace_step(case, at, step.with_value(index, value))

    def _try_unused_options(self, case: Case, at: int) -> Iterator[Case]:
        step = case[at]
        for option in self._catalog[step.target].list_unused_options(step):
            for value in self._values.list_known(step.target, option)[:MAX_VALUES_PER_OPTION]:
                with_option = step.with_keyword(option.name, value)
                yield replace_step(case, at, with_option)
                if value.shape == "bool":
                    # Two flags that swapped places raise no error, and differ only by position.
                    yield replace_step(case, at, pass_by_position(with_option, self._catalog))

    def _try_other_ways_of_passing(self, case: Case, at: int) -> Iterator[Case]:
        yield replace_step(case, at, pass_by_name(case[at], self._catalog))
        yield replace_step(case, at, pass_by_position(case[at], self._catalog))

    def plan_repeats(self, start: Start) -> Iterator[Case]:
        """Make the call a second time, to show a cache or state that the first call left."""
        start = start._replace(case=start.case[: start.position + 1])
        twice = (*start.case, start.step._replace(name=make_step_name(start.case)))
        yield from self._try_exact_repeats(start, twice)
        for leaf in list_leaves(start.case, start.position):
            if leaf.step_index == start.position:
                for case in self._try_look_alike_repeats(twice, leaf):
                    yield add_questions(case, self._catalog)

    def _try_exact_repeats(self, start: Start, twice: Case) -> Iterator[Case]:
        yield twice
        if start.result_type in MUTABLE_RESULTS:
            yield mutate_result_then_repeat(start)

    def _try_look_alike_repeats(self, twice: Case, leaf: Leaf) -> Iterator[Case]:
        in_second_call = leaf._replace(step_index=leaf.step_index + 1)
        for first, second in self._list_look_alikes(twice, leaf):
            yield replace_leaf(replace_leaf(twice, leaf, first), in_second_call, second)

    def _list_look_alikes(self, case: Case, leaf: Leaf) -> Iterator[tuple[Node, Node]]:
        """Yield pairs that a careless cache takes for one value."""
        node = leaf.node
        yield node, self._values.mutate(node)  # Its key may leave this argument out.
        if node.shape == "str":
            yield node, literal(node.value.swapcase())
        if leaf.is_number:
            kind = type(node.value)
            yield literal(kind(-1)), literal(kind(-2))  # These two have the same hash.
            # These pairs are equal, but they print differently.
            if self._can_take(case, leaf, 0.0):
                yield literal(0.0), literal(-0.0)
            if self._can_take(case, leaf, 1.0) and self._can_take(case, leaf, 1):
                yield literal(1), literal(1.0)

    def plan_equal_sides(
        self, start: Start, left: Operand, right: Operand | Sequence[Operand]
    ) -> Iterator[Case]:
        """Change the inputs so that a comparison which the code made may have equal sides.

        `right` is a sequence for `left in right`. Nothing says which input either side came
        from, so every leaf is tried.
        """
        case = start.case
        for goal in _list_goals(right)[:MAX_GOALS]:
            if left != goal:
                yield from self._try_option_as_operand(case, left, goal)
            for leaf in list_leaves(case, start.position):
                if isinstance(left, str) or isinstance(goal, str):
                    yield from self._try_substituting_text(case, leaf, str(left), str(goal))
                elif left == goal:
                    yield from self._try_neighbours(case, leaf)
                elif leaf.is_number:
                    yield from self._try_closing_gap(case, leaf, left, goal)
                else:
                    yield from self._try_compared_length(case, leaf, left, goal)

    def plan_equal_times(
        self, start: Start, left: Operand, right: Operand | Sequence[Operand]
    ) -> Iterator[Case]:
        """Do the same as `plan_equal_sides` by moving a date or a duration."""
        dates = list_dates(start.case, start.position)
        for goal, leaf in product(_list_goals(right)[:MAX_DATE_GOALS], dates):
            if not (isinstance(left, str) or isinstance(goal, str)):
                yield from self._try_closing_time_gap(start.case, leaf, goal - left)

    def _try_closing_time_gap(self, case: Case, leaf: Leaf, gap: float) -> Iterator[Case]:
        for moved in move_by_gap(leaf.node, gap):
            yield replace_leaf(case, leaf, moved)

    def _try_option_as_operand(self, case: Case, left: Operand, right: Operand) -> Iterator[Case]:
        """One side of the comparison may be an option that was left at its default."""
        for at, step in enumerate(case):
            for option in self._catalog[step.target].list_unused_options(step):
                for default, other in ((left, right), (right, left)):
                    if repr(option.default) == repr(literal(default)):
                        yield replace_step(case, at, step.with_keyword(option.name, literal(other)))

    def _try_substituting_text(
        self, case: Case, leaf: Leaf, left: str, right: str
    ) -> Iterator[Case]:
        """One side may be a piece of an input. Put the other side in its place."""
        text = leaf.node.value
        if not isinstance(text, str) or left == right:
            return
        for old, new in ((left, right), (right, left)):
            # The code may have changed the piece's case before it compared it.
            at = text.lower().find(old.lower()) if old else -1
            if at >= 0:
                yield replace_leaf(case, leaf, literal(text[:at] + new + text[at + len(old) :]))

    def _try_neighbours(self, case: Case, leaf: Leaf) -> Iterator[Case]:
        """The sides are equal already, and the patch may have moved the boundary by one."""
        if leaf.is_number:
            yield from self._set_number(case, leaf, [leaf.node.value + 1, leaf.node.value - 1])

    def _try_closing_gap(self, case: Case, leaf: Leaf, left: float, right: float) -> Iterator[Case]:
        """Guess how one side follows from this number, and solve for the other side."""
        value, gap = leaf.node.value, right - left
        if not (abs(value) < MAX_MAGNITUDE and abs(gap) < MAX_MAGNITUDE):
            return
        guesses = [value + gap, value - gap]  # A side is the value plus or minus something.
        if value in (left, right):  # A side is the value itself. A sum could round, and miss.
            guesses.append(right if value == left else left)
        if left and right:  # A side is a multiple of the value, which may have been rounded down.
            for ratio in (right / left, left / right):
                if abs(ratio) < MAX_MAGNITUDE:
                    guesses += [value * ratio, math.ceil(value * ratio)]
        if isinstance(gap, int) and abs(gap) < MAX_EXPONENT_GAP:  # A side counts digits or bits.
            guesses += [value * 10**gap, value * 2**gap]
        yield from self._set_number(case, leaf, guesses)

    def _try_compared_length(
        self, case: Case, leaf: Leaf, left: float, right: float
    ) -> Iterator[Case]:
        """One side may be the length of this text or collection. Give it the other length."""
        node, gap = leaf.node, right - left
        items = node.value if node.shape in ("str", "bytes") else node.parts
        is_length = items and node.kind != "call" and len(items) in (left, right)
        if not (is_length and isinstance(gap, int) and abs(gap) < MAX_LENGTH_GAP):
            return
        goal = int(right if len(items) == left else left)
        for length in (goal, goal + 1):
            repeated = (items * (MAX_LENGTH_GAP + 1))[:length]
            resized = node._replace(parts=repeated) if node.parts else literal(repeated)
            if resized.count_nodes() < MAX_NODES:
                yield replace_leaf(case, leaf, resized)

    def _set_number(self, case: Case, leaf: Leaf, numbers: Iterable[float]) -> Iterator[Case]:
        """Put each number in the leaf's place, but a fraction only where floats are allowed."""
        takes_floats = self._can_take(case, leaf, 0.5)
        for number in numbers:
            converted = convert_number(number, type(leaf.node.value))
            if converted is None and takes_floats:
                converted = convert_number(number, float)
            if converted is not None:
                yield replace_leaf(case, leaf, literal(converted))

    def _can_take(self, case: Case, leaf: Leaf, number: float) -> bool:
        """Tell whether the annotation, or else the tests, allow that type of number there."""
        if type(leaf.node.value) is type(number):
            return True
        if leaf.place:
            return False  # It lies inside an argument, where its own type is the only evidence.
        step, index = case[leaf.step_index], leaf.argument_index
        parameter = self._catalog[step.target].find_parameter(index, step.arguments[index])
        if parameter.type.is_informative:
            return parameter.type.accepts(literal(number))
        known = self._values.list_known(step.target, parameter)
        return any(value.shape == type(number).__name__ for value in known)


def _list_goals(right: Operand | Sequence[Operand]) -> Sequence[Operand]:
    return [right] if isinstance(right, str | int | float) else right

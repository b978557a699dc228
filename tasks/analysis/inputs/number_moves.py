"""Random changes to a number."""

import math
from random import Random
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.constants import Constants, suggest_numbers
from patchgate.tasks.analysis.inputs.moves import Move, MoveTable

# The most useful come first, because the planned moves take only the first few.
INTEGER_EDGES = (0, 1, -1, 2, 3, -2, 5, 7, 9, 10, 11, 12, 59, 60, 99, 100, 255, 256, 1000, 1024)
FLOAT_EDGES = (0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, 0.1, 0.001, 1e-9, 0.999999, 1e16)
DIGIT_COUNTS = (2, 3, 3, 4, 6, 9, 19)
"""The sizes of random integers: mostly everyday ones, and sometimes more than 63 bits."""
MAX_MAGNITUDE = 1e300
"""A larger integer might not convert to a float."""
MAX_STARTING_MAGNITUDE = 1e90
"""A larger value is not multiplied further, since the product might overflow."""
MAX_TRIES = 5


class NumberEdit(NamedTuple):
    """What a move has to work with. `constant` is a number from the changed code."""

    value: float
    is_float: bool
    constant: float
    constants: Constants
    random: Random


def _use_edge(edit: NumberEdit) -> float:
    """Zero, one, and the numbers at which digits, clocks and bytes roll over."""
    return edit.random.choice(FLOAT_EDGES if edit.is_float else INTEGER_EDGES)


def _use_constant(edit: NumberEdit) -> float:
    """A threshold is usually written in the code, so this is the likeliest move."""
    return edit.random.choice(list(suggest_numbers(edit.constant)))


def _add_step(edit: NumberEdit) -> float:
    """A kept value is near something of interest, and so are its neighbours."""
    return edit.value + edit.random.choice((1, -1, 2, -2, 0.5, edit.constant, -edit.constant))


def _scale(edit: NumberEdit) -> float:
    """The same digits with another sign or size."""
    value = edit.value
    return edit.random.choice((-value, value * 2, value // 2, value * 10, value / 10))


def _use_multiple(edit: NumberEdit) -> float:
    """Code that divides by a constant has a boundary at each of its multiples."""
    random, constants = edit.random, edit.constants
    factor = random.choice((edit.value, random.randint(2, 12), constants.draw_number(random)))
    return edit.constant * factor + random.choice((0, 0, 1, -1, constants.draw_number(random)))


def _use_power(edit: NumberEdit) -> float:
    """Code that divides again and again, as for kB, MB and GB, has a boundary at each power."""
    random, constant = edit.random, edit.constant
    power = constant ** random.randint(2, 11) if 1 < constant < 10**4 else constant
    factor = random.choice((1, 1, edit.constants.draw_number(random)))
    return power * factor - random.randint(0, 1)


def _use_small_number(edit: NumberEdit) -> float:
    """Counts, indexes, hours and days of the month are small."""
    return edit.random.randint(-3, 40)


def _use_any_number(edit: NumberEdit) -> float:
    """Rounding and formatting go wrong on digits that nothing in the code suggests."""
    random = edit.random
    if edit.is_float:
        return round(random.uniform(-2, 10), random.randint(0, 4)) * 10.0 ** random.randint(-4, 6)
    return random.randint(0, 10 ** random.choice(DIGIT_COUNTS))


NUMBER_MOVES = MoveTable(
    Move(2, _use_edge),
    Move(3, _use_constant),
    Move(1, _add_step),
    Move(1, _scale),
    Move(1, _use_multiple),
    Move(1, _use_power),
    Move(1, _use_small_number),
    Move(2, _use_any_number),
)


def mutate_number(value: float, constants: Constants, random: Random) -> float:
    """Return a number of the same type. A move may give a fraction for an int, so try a few."""
    kind = type(value)
    start = value if abs(value) < MAX_STARTING_MAGNITUDE else 1
    for _ in range(MAX_TRIES):
        edit = NumberEdit(start, kind is float, constants.draw_number(random), constants, random)
        moved = NUMBER_MOVES.apply(random, edit)
        if moved is not None and (number := convert_number(moved, kind)) is not None:
            return number
    return kind(0)


def convert_number(value: float, kind: type) -> float | None:
    """Return the value as an int or a float, or None if it is not a finite number of that kind."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if abs(value) > MAX_MAGNITUDE:
        return None
    if kind is float:
        return float(value)
    return int(value) if value == int(value) else None

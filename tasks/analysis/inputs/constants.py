"""The numbers and texts in the changed code, and the inputs that they suggest."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, TypeVar

from patchgate.tasks.analysis.inputs.declared_types import DeclaredType
from patchgate.tasks.analysis.inputs.literals import (
    IS_SURELY_A_PATTERN,
    MAX_TEXT_LENGTH,
    MAY_BE_A_PATTERN,
    WORD,
    parse_literal,
)
from patchgate.tasks.analysis.inputs.moves import Chance
from patchgate.tasks.analysis.inputs.recipes import Node
from patchgate.tasks.analysis.slice import Impact, Slice
from patchgate.tasks.analysis.slice.outline import Statement, Symbol

T = TypeVar("T")

USE_NEAR_CONSTANT = Chance(0.55)
"""The changed statements have the likeliest boundaries, but the code around them guards the way."""
USUAL_NUMBERS = (1, 2, 3, 10, 100, 1000)
USUAL_TEXTS = ("a", "0", " ")

MAX_MAGNITUDE = 1e200
MAX_EXPONENT = 128
MAX_PATTERNS = 4
MAX_MATCHES_PER_PATTERN = 12
MAX_NEAR_MATCHES_PER_PATTERN = 2
MAX_WORDS_PER_TEXT = 12
MAX_TEXTS = 200
MAX_TEXTS_WITH_LEARNED = 400
MAX_SHARED_CONSTANTS = 11
MAX_USERS_READ = 6
MAX_SYMBOLS_FOLLOWED = 8


class Constants:
    """The `near` constants are in the changed statements, and the `far` ones in the code around."""

    def __init__(self, near: Iterable[Any], far: Iterable[Any]) -> None:
        near, far = list(near), list(far)
        self.near_numbers, self.far_numbers = select_numbers(near), select_numbers(far)
        self.near_texts, self.far_texts = select_texts(near), select_texts(far)
        texts = [value for value in (*near, *far) if isinstance(value, str)]
        patterns = list(dict.fromkeys(filter(MAY_BE_A_PATTERN.search, texts)))[:MAX_PATTERNS]
        self.patterns = [DeclaredType("pattern", name=pattern) for pattern in patterns]
        """The code's regular expressions, as types that Hypothesis can draw texts for."""
        self._near_patterns = [pattern for pattern in self.patterns if pattern.name in near]

    def draw_number(self, random: Random) -> float:
        return _draw(random, self.near_numbers, self.far_numbers, USUAL_NUMBERS)

    def draw_text(self, random: Random) -> str:
        return _draw(random, self.near_texts, self.far_texts, USUAL_TEXTS)

    def add_matches(self, drawn: Mapping[str, list[Node]]) -> None:
        """Add the texts that were drawn for the code's regular expressions."""
        for pattern in self.patterns:
            nodes = drawn.get(pattern.key, [])[:MAX_MATCHES_PER_PATTERN]
            matches = [node.value for node in nodes if node.value]
            self.learn(matches)
            if pattern in self._near_patterns:
                self.near_texts[:0] = matches[:MAX_NEAR_MATCHES_PER_PATTERN]

    def learn(self, texts: Iterable[str]) -> None:
        """Add texts that the code was seen to compare its input with."""
        new = [text for text in texts if text not in self.far_texts]
        room = max(0, MAX_TEXTS_WITH_LEARNED - len(self.far_texts))
        self.far_texts += new[:room]


def _draw(random: Random, near: Sequence[T], far: Sequence[T], usual: Sequence[T]) -> T:
    if near and USE_NEAR_CONSTANT.happens(random):
        return random.choice(near)
    return random.choice(far or near or usual)


def select_numbers(values: list[Any]) -> list[float]:
    numbers = (value for value in values if type(value) in (int, float))
    return list(dict.fromkeys(number for number in numbers if abs(number) < MAX_MAGNITUDE))


def select_texts(values: list[Any]) -> list[str]:
    """Return the short texts, and the words with capitals from all texts, which may be keywords."""
    decoded = (value.decode("latin-1") if isinstance(value, bytes) else value for value in values)
    texts = [text for text in decoded if isinstance(text, str) and text]
    short = (text for text in texts if len(text) <= MAX_TEXT_LENGTH)
    whole = (text for text in short if not IS_SURELY_A_PATTERN.search(text))
    words = (word for text in texts for word in WORD.findall(text)[:MAX_WORDS_PER_TEXT])
    keywords = (word for word in words if not word.islower())
    return list(dict.fromkeys([*whole, *keywords]))[:MAX_TEXTS]


def suggest_numbers(constant: float) -> Iterator[float]:
    """Yield the inputs that a constant may be a boundary for, likeliest first.

    The code may compare the input itself with it, or the input's negative, its rounded value, its
    reciprocal or its exponent.
    """
    yield from (constant, constant + 1, constant - 1, -constant)
    if isinstance(constant, float):
        yield from (math.nextafter(constant, math.inf), math.nextafter(constant, -math.inf))
    if constant not in (0, 1, -1):
        yield from (constant + 0.5, constant - 0.5, 1 / constant, 1 / (constant + 1), 2 * constant)
    if isinstance(constant, int) and 2 < abs(constant) <= MAX_EXPONENT:
        for base in (10, 2):
            power = base**constant
            just_below = power - 1 if constant > 0 else power * 0.99
            yield from (power, power * 2, power / 2, just_below)


def collect_constants(impact: Impact, patch_slice: Slice) -> Constants:
    change = impact.change
    before, after = (set(_list_literals(side)) for side in (change.removed, change.added))
    # A constant that only one side mentions is the likeliest boundary, so it comes first.
    near = sorted(before ^ after)
    # In a long table, the entries that did not change would only drown it out.
    if len(before & after) <= MAX_SHARED_CONSTANTS:
        near += sorted(before & after)
    around = [symbol for symbol in (change.old, change.new) if symbol]
    around += [*impact.readers, *impact.users[:MAX_USERS_READ]]
    named = [
        constant
        for symbol in around[:MAX_SYMBOLS_FOLLOWED]
        for constant in _find_named_constants(symbol, patch_slice)
    ]
    far = [text for symbol in (*around, *named) for text in _list_literals(symbol.statements)]
    return Constants(map(parse_literal, near), map(parse_literal, dict.fromkeys(far)))


def _find_named_constants(symbol: Symbol, patch_slice: Slice) -> Iterator[Symbol]:
    """Yield the constants of its module or its class that the symbol reads."""
    module = patch_slice.base.modules.get(symbol.path)
    if module is None:
        return
    in_class = (f"{symbol.owner}.{attribute}" for attribute in symbol.facts["attributes"])
    for name in (*symbol.facts["names"], *in_class):
        yield from (
            found for found in patch_slice.base.resolve(module, name) if found.kind == "constant"
        )


def _list_literals(statements: Iterable[Statement]) -> list[str]:
    return [text for statement in statements for text in statement.literals]


def list_new_texts(patch_slice: Slice) -> list[str]:
    """Code that only moves from one changed function to another brings no new text."""
    changes = patch_slice.changes
    old = {text for one in changes if one.old for text in _list_literals(one.old.statements)}
    added = (text for one in changes for text in _list_literals(one.added))
    return select_texts([parse_literal(text) for text in added if text not in old])

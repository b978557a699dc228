"""The numbers and texts in the changed code, and the inputs that they suggest."""

import ast
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from random import Random
from typing import Any

from patchgate.tasks.analysis.inputs.recipes import Node
from patchgate.tasks.analysis.slice import Focus, Slice
from patchgate.tasks.analysis.slice.outline import Statement, Symbol

LOOKS_LIKE_A_PATTERN = re.compile(r"\\[dwsbDWS]|\(\?|\[[^\]]+\][*+{]?|\([^)]*\|[^)]*\)")
IS_A_PATTERN = re.compile(r"\\[dwsDWS]|\(\?[:=!<P]")
MAX_PATTERNS = 4


class Constants:
    """`near` ones are in the changed statements; `far` ones, in the code around them."""

    def __init__(self, near: Iterable[Any], far: Iterable[Any]) -> None:
        near, far = list(near), list(far)
        self.near_numbers, self.far_numbers = _numbers(near), _numbers(far)
        self.near_texts, self.far_texts = _texts(near), _texts(far)
        texts = [value for value in (*near, *far) if isinstance(value, str)]
        patterns = dict.fromkeys(text for text in texts if LOOKS_LIKE_A_PATTERN.search(text))
        self.patterns = list(patterns)[:MAX_PATTERNS]
        self._near_patterns = [pattern for pattern in self.patterns if pattern in near]

    def number(self, random: Random) -> float:
        return _pick(random, self.near_numbers, self.far_numbers, [1, 2, 3, 10, 100, 1000])

    def text(self, random: Random) -> str:
        return _pick(random, self.near_texts, self.far_texts, ["a", "0", " "])

    def add_matches(self, drawn: Mapping[str, list[Node]]) -> None:
        """Adds texts that the code's regular expressions match."""
        for pattern in self.patterns:
            nodes = drawn.get(json.dumps(["pattern", pattern]), [])
            matches = [node.value for node in nodes[:12] if node.value]
            self.learn(matches)
            if pattern in self._near_patterns:
                self.near_texts[:0] = matches[:2]

    def learn(self, texts: Iterable[str]) -> None:
        """Adds texts that the code was seen to compare its input with."""
        new = [text for text in texts if text not in self.far_texts]
        self.far_texts += new[: max(0, 400 - len(self.far_texts))]


def _pick(random: Random, near: list[Any], far: list[Any], usual: list[Any]) -> Any:
    return random.choice(near if near and random.random() < 0.55 else far or near or usual)


def _numbers(values: list[Any]) -> list[float]:
    numbers = (value for value in values if type(value) in (int, float) and abs(value) < 1e200)
    return list(dict.fromkeys(numbers))


def _texts(values: list[Any]) -> list[str]:
    texts = [v.decode("latin-1") if isinstance(v, bytes) else v for v in values]
    texts = [text for text in texts if isinstance(text, str) and text]
    words = (word for text in texts for word in re.findall(r"(?<!\\)[^\W\d_]{2,}", text)[:12])
    whole = (text for text in texts if len(text) <= 40 and not IS_A_PATTERN.search(text))
    return list(dict.fromkeys([*whole, *(word for word in words if not word.islower())]))[:200]


def suggested_by(constant: float) -> Iterator[float]:
    """The constant may be the input, or its exponent, its reciprocal or its negative."""
    yield from (constant, constant + 1, constant - 1, -constant)
    if isinstance(constant, float):
        yield from (math.nextafter(constant, math.inf), math.nextafter(constant, -math.inf))
    if constant not in (0, 1, -1):
        yield from (constant + 0.5, constant - 0.5, 1 / constant, 1 / (constant + 1), 2 * constant)
    if isinstance(constant, int) and 2 < abs(constant) <= 128:
        for base in (10, 2):
            power = base**constant
            yield from (power, power * 2, power / 2, power - 1 if constant > 0 else power * 0.99)


def constants_for(focus: Focus, whole: Slice) -> Constants:
    change = focus.change
    before, after = (set(_literals(side)) for side in (change.removed, change.added))
    # What only one side mentions is the likeliest boundary; in a long table, the only one.
    differing = sorted(before ^ after)
    shared = sorted(before & after)
    around = [s for s in (change.old, change.new, *focus.readers, *focus.users[:6]) if s]
    read = [constant for symbol in around[:8] for constant in _constants_read(symbol, whole)]
    far = [text for symbol in (*around, *read) for text in _literals(symbol.statements)]
    near = [*differing, *(shared if len(shared) < 12 else [])]
    return Constants(map(_value, near), map(_value, dict.fromkeys(far)))


def _constants_read(symbol: Symbol, whole: Slice) -> Iterator[Symbol]:
    module = whole.base.modules.get(symbol.path)
    if module:
        names = [
            *symbol.facts["names"],
            *(f"{symbol.owner}.{a}" for a in symbol.facts["attributes"]),
        ]
        for name in names:
            yield from (s for s in whole.base.resolve(module, name) if s.kind == "constant")


def _literals(statements: Iterable[Statement]) -> list[str]:
    return [text for statement in statements for text in statement.literals]


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return None

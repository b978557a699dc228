"""Draws values for declared types and regular expressions with Hypothesis.

It runs as a process of its own: Hypothesis mixes in constants from whatever modules are loaded,
so only there does a seed always give the same values.
"""

import contextlib
import json
import re
import signal
import sys
import warnings
from typing import Any

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from patchgate.containers.guest.replay.recipes import Recipes
from patchgate.tasks.analysis.inputs.declared_types import DeclaredType

SCALARS = {
    "none": st.none(),
    "bool": st.booleans(),
    "int": st.integers(),
    "float": st.floats(allow_nan=False, allow_infinity=False),
    "str": st.text(max_size=12),
    "bytes": st.binary(max_size=12),
    "any": st.integers(-9, 99),
}
CLASSES = {
    "datetime:date": st.dates(),
    "datetime:time": st.times(),
    "datetime:datetime": st.datetimes(),
    "datetime:timedelta": st.timedeltas(),
    "decimal:Decimal": st.decimals(-(10**9), 10**9, places=3),
    "fractions:Fraction": st.fractions(max_denominator=1000),
    "uuid:UUID": st.uuids(),
    "builtins:complex": st.complex_numbers(allow_nan=False, allow_infinity=False),
    "builtins:bytearray": st.binary(max_size=12).map(bytearray),
}
COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset, "iterator": iter}
MAX_MATCH_LENGTH = 59
MAX_SECONDS_PER_TYPE = 2
"""This is only a guard. Nearly every text of some patterns is too long, and is drawn in vain."""


class TooSlow(BaseException):
    """Hypothesis would take an ordinary exception for a failed example."""


def _give_up(*_: object) -> None:
    raise TooSlow


def _build_strategy(declared: DeclaredType) -> st.SearchStrategy[Any]:
    if declared.kind == "pattern":
        others = [_compile(part.name) for part in declared.parts]
        short = _build_matches(declared.name).filter(lambda text: len(text) <= MAX_MATCH_LENGTH)
        return short.filter(lambda text: not any(other.fullmatch(text) for other in others))
    parts = [_build_strategy(part) for part in declared.parts]
    match declared.kind:
        case "union":
            return st.one_of(parts)
        case "class":
            return CLASSES.get(declared.name, st.nothing())
        case "fixed":
            return st.tuples(*parts)
        case "dict":
            return st.dictionaries(parts[0], parts[1], max_size=4)
        case "record":
            return st.fixed_dictionaries(dict(zip(declared.field_names, parts, strict=True)))
        case "list" | "sequence" | "iterable" | "tuple" | "set" | "frozenset" | "iterator":
            return st.lists(parts[0], max_size=6).map(COLLECTIONS.get(declared.kind, list))
    return SCALARS.get(declared.kind, st.nothing())


def _compile(pattern: str) -> re.Pattern[str]:
    """The flags are not known, but a pattern that is laid out on several lines is verbose."""
    return re.compile(pattern, re.VERBOSE if "\n " in pattern else 0)


def _build_matches(pattern: str) -> st.SearchStrategy[str]:
    # A lookahead or lookbehind becomes a plain group, so that the text holds what it looks for.
    whole = _compile(re.sub(r"(?<!\\)\(\?<?=", "(?:", pattern))
    is_plain = pattern.isascii() and not re.search(r"\\[xuUN]", pattern)
    letters = st.characters(codec="ascii" if is_plain else "utf-8")
    return st.from_regex(whole, fullmatch=True, alphabet=letters)


def _draw_recipes(declared: DeclaredType, seed_number: int, count: int) -> list[Any]:
    drawn = []
    recipes = Recipes(())
    # A type may have no values to give, and a text that looked like a pattern may not be one.
    with contextlib.suppress(Exception, TooSlow):
        signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS_PER_TYPE)

        @seed(seed_number)
        @settings(
            max_examples=count,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            derandomize=False,
            suppress_health_check=[HealthCheck.too_slow, HealthCheck.filter_too_much],
        )
        @given(_build_strategy(declared))
        def collect(value: object) -> None:
            drawn.append(recipes.attempt(value))

        collect()
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return [recipe for recipe in drawn if recipe]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGVTALRM, _give_up)
    request = json.load(sys.stdin)
    answer = {
        key: _draw_recipes(
            DeclaredType.from_json(json.loads(key)), request["seed"], request["count"]
        )
        for key in request["keys"]
    }
    json.dump(answer, sys.stdout)

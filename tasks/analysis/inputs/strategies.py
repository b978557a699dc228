"""Draws values for declared types and regular expressions with Hypothesis.

It runs as a process of its own: Hypothesis mixes in constants from whatever modules are loaded,
so only there does a seed always give the same values.
"""

import contextlib
import json
import re
import sys
import warnings
from typing import Any

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from patchgate.containers.guest.recording.recipes import Recipes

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


def strategy(declared: list[Any]) -> st.SearchStrategy[Any]:
    kind, *inner = declared
    match kind:
        case "pattern":
            return _matches(inner[0]).filter(lambda text: len(text) < 60)
        case "union":
            return st.one_of([strategy(option) for option in inner])
        case "class":
            return CLASSES.get(inner[0], st.nothing())
        case "fixed":
            return st.tuples(*map(strategy, inner))
        case "dict":
            return st.dictionaries(strategy(inner[0]), strategy(inner[1]), max_size=4)
        case "record":
            return st.fixed_dictionaries({name: strategy(field) for name, field in inner})
        case "list" | "sequence" | "iterable" | "tuple" | "set" | "frozenset" | "iterator":
            return st.lists(strategy(inner[0]), max_size=6).map(COLLECTIONS.get(kind, list))
    return SCALARS.get(kind, st.nothing())


def _matches(pattern: str) -> st.SearchStrategy[str]:
    """With the text that the pattern wants to find around a match."""
    whole = re.compile(re.sub(r"(?<!\\)\(\?<?=", "(?:", pattern))
    is_plain = pattern.isascii() and not re.search(r"\\[xuUN]", pattern)
    letters = st.characters(codec="ascii" if is_plain else "utf-8")
    return st.from_regex(whole, fullmatch=True, alphabet=letters)


def draw(declared: list[Any], number: int, count: int) -> list[Any]:
    drawn = []
    recipes = Recipes(())
    # A type that has no values to give, or a pattern that is none, just adds nothing.
    with contextlib.suppress(Exception):

        @seed(number)
        @settings(
            max_examples=count,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            derandomize=False,
            suppress_health_check=[HealthCheck.too_slow, HealthCheck.filter_too_much],
        )
        @given(strategy(declared))
        def collect(value: object) -> None:
            drawn.append(recipes.attempt(value))

        collect()
    return [recipe for recipe in drawn if recipe]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    request = json.load(sys.stdin)
    how = request["seed"], request["count"]
    json.dump({key: draw(json.loads(key), *how) for key in request["keys"]}, sys.stdout)

"""Unusual characters, drawn from the classes that Unicode's own database defines."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from random import Random

from patchgate.tasks.analysis.inputs.moves import Chance

# The first two planes hold every class. The others are mostly ideographs or unassigned.
FIRST_CODE, END_CODE = 0x80, 0x20000
USE_COMMON_CHARACTER = Chance(0.5)
"""Unicode encoded the characters in common use first, so the start of a class is drawn often."""
COMMON_MEMBERS = 16
# Classes that cut across the general categories, and that code for text often gets wrong.
PROPERTIES: dict[str, Callable[[str], bool]] = {
    "has no name": lambda character: not unicodedata.name(character, ""),
    "is written right to left": lambda character: unicodedata.bidirectional(character) == "R",
    "is ignored in layout": lambda character: unicodedata.bidirectional(character) == "BN",
    "is two columns wide": lambda character: unicodedata.east_asian_width(character) == "W",
    "grows in another case": lambda character: len(character.swapcase()) > 1,
    "can be decomposed": lambda character: bool(unicodedata.decomposition(character)),
    "takes two units in UTF-16": lambda character: ord(character) > 0xFFFF,
}


def draw_character(random: Random) -> str:
    """Every class is as likely as any other, however few members it has."""
    members = random.choice(_list_classes())
    return random.choice(
        members[:COMMON_MEMBERS] if USE_COMMON_CHARACTER.happens(random) else members
    )


@cache
def _list_classes() -> list[str]:
    categories: dict[str, list[str]] = defaultdict(list)
    for character in map(chr, range(FIRST_CODE, END_CODE)):
        categories[unicodedata.category(character)].append(character)
    del categories["Cs"]  # A lone surrogate is not text, and cannot be encoded.
    # Control, private and unassigned code points have no properties of interest.
    in_use = sorted(
        character
        for category, members in categories.items()
        if category not in ("Cc", "Co", "Cn")
        for character in members
    )
    by_property = (filter(has_property, in_use) for has_property in PROPERTIES.values())
    return ["".join(members) for members in (*categories.values(), *by_property)]

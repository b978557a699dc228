"""Guesses which functions look, by their names, like a pair of inverses or like a normaliser."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from patchgate.containers.guest.oracles.laws import IDEMPOTENT, ROUND_TRIP
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project

INVERSES = {
    "encode": ("decode",),
    "dumps": ("loads",),
    "serialize": ("deserialize", "parse"),
    "serialise": ("deserialise", "parse"),
    "format": ("parse",),
    "render": ("parse",),
    "stringify": ("parse",),
    "compress": ("decompress",),
    "encrypt": ("decrypt",),
    "to": ("from",),
    **{word: (f"un{word}",) for word in ("pack", "escape", "quote", "marshal", "wrap")},
}
NORMALISER = re.compile(r"normali[sz]e|canonical|saniti[sz]e|slugify|dedup|^(clean|trim|tidy)")


class Guess(NamedTuple):
    kind: str
    symbols: tuple[Symbol, ...]

    @property
    def name(self) -> str:
        return " and ".join(symbol.name for symbol in self.symbols)

    @property
    def key(self) -> str:
        return " ".join([self.kind, *(symbol.key for symbol in self.symbols)])


def guesses(project: Project) -> Iterator[Guess]:
    for symbol in project.symbols():
        if symbol.kind != "function" or not project.public_name(symbol):
            continue
        neighbours = project.modules[symbol.path].symbols
        prefix = symbol.name.removesuffix(symbol.member)
        for name in _list_inverse_names(symbol.member):
            if (other := neighbours.get(prefix + name)) and other.kind == "function":
                yield Guess(ROUND_TRIP, (symbol, other))
        if NORMALISER.search(symbol.member):
            yield Guess(IDEMPOTENT, (symbol,))


def _list_inverse_names(name: str) -> Iterator[str]:
    words = name.split("_")
    for at, word in enumerate(words):
        for inverse in INVERSES.get(word, ()):
            yield "_".join([*words[:at], inverse, *words[at + 1 :]])
    left, found, right = name.partition("_to_")
    if found and left != right:
        yield f"{right}_to_{left}"
    if name.endswith("encode") and not name.endswith("_encode") and name != "encode":
        yield f"{name.removesuffix('encode')}decode"

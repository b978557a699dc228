"""Expressions with their variables replaced, so that spelling and layout make no difference."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

DISPLAYS = ("list", "tuple", "set", "dict")
UNKNOWN: Any = object()


class Term:
    """Equal terms have equal digests. Parts are shared, so never walk one without `walk`."""

    __slots__ = ("digest", "kind", "literal", "name", "own", "parts", "payload", "volatile")

    def __init__(
        self, kind: str, name: str = "", parts: Iterable["Term"] = (), payload: Any = None
    ) -> None:
        self.kind = kind
        self.name = name
        self.parts = tuple(parts)
        self.payload = payload
        head = f"{kind} {name}\0".encode(errors="surrogatepass")
        body = b"".join([part.digest for part in self.parts])
        self.digest = hashlib.blake2b(head + body, digest_size=12).digest()
        self.own: bool = kind in ("own", "module") or any(part.own for part in self.parts)
        """Whether the project's own code has a hand in the value."""
        self.literal: bool = kind == "constant" or (
            kind in (*DISPLAYS, "pair") and all(part.literal for part in self.parts)
        )
        self.volatile: bool = kind in (*DISPLAYS, "pair") and any(p.volatile for p in self.parts)
        """Whether code out of sight may have changed the value since it was written."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    @property
    def last_name(self) -> str:
        """What a person would call it: `get` for `cache.get(1)`."""
        if self.kind == "call":
            return self.parts[0].last_name
        if self.kind == "function":
            return self.payload.name
        named = self.kind in ("name", "own", "module", "attribute", "class", "fixture")
        return self.name.rpartition(".")[2] if named else ""

    @property
    def callee(self) -> str:
        """The dotted name of the outside function that this calls or, like a bare mark, names."""
        target = self.parts[0] if self.kind == "call" else self
        return target.name if target.kind == "name" else ""

    @property
    def arguments(self) -> list["Term"]:
        if self.kind != "call":
            return []
        return [part for part in self.parts[1:] if part.kind != "keyword"]

    @property
    def keywords(self) -> dict[str, "Term"]:
        return {part.name: part.parts[0] for part in self.parts if part.kind == "keyword"}

    def argument(self, position: int, *names: str) -> "Term | None":
        if position < len(arguments := self.arguments):
            return arguments[position]
        return next((value for name, value in self.keywords.items() if name in names), None)


def constant(value: object) -> Term:
    huge = isinstance(value, int) and value.bit_length() > 4000
    return Term("constant", hex(value) if huge else repr(value), payload=value)  # pyright: ignore[reportArgumentType]


NONE, TRUE, FALSE = constant(None), constant(True), constant(False)


def named(name: str) -> Term:
    return Term("name", name)


def attribute(owner: Term, name: str) -> Term:
    outside = owner.kind == "name"
    return named(f"{owner.name}.{name}") if outside else Term("attribute", name, [owner])


def volatile(term: Term) -> Term:
    if term.kind not in ("constant", *DISPLAYS):
        return term
    copy = Term(term.kind, term.name, term.parts, term.payload)
    copy.volatile = True
    return copy


def walk(*terms: Term) -> Iterator[Term]:
    """Each distinct term and part once, outermost and leftmost first."""
    pending, seen = list(reversed(terms)), set()
    while pending:
        term = pending.pop()
        if term.digest not in seen:
            seen.add(term.digest)
            yield term
            pending.extend(reversed(term.parts))


def holds(term: Term, part: Term) -> bool:
    return any(inner.digest == part.digest for inner in walk(term))


def value_of(term: Term | None) -> Any:
    """The Python value of a literal, else UNKNOWN."""
    if term is None or not term.literal:
        return UNKNOWN
    try:
        return _value(term, [20_000])
    except (TypeError, OverflowError):
        return UNKNOWN


def _value(term: Term, room: list[int]) -> Any:
    room[0] -= 1
    if room[0] < 0:
        raise OverflowError
    if term.kind == "constant":
        return term.payload
    build = {"list": list, "set": set, "dict": dict}.get(term.kind, tuple)
    return build([_value(part, room) for part in term.parts])


def term_of(value: object) -> Term:
    if isinstance(value, dict):
        return display("dict", [Term("pair", "", map(term_of, item)) for item in value.items()])
    if isinstance(value, list | tuple | set):
        return display(type(value).__name__, [term_of(item) for item in value])
    return constant(value)


def display(kind: str, parts: list[Term]) -> Term:
    """Sets and dicts compare equal in any order, so they get one order."""
    if kind == "set":
        parts = sorted(set(parts), key=lambda part: (part.name, part.digest))
    elif kind == "dict" and all(part.kind == "pair" for part in parts):
        last = {pair.parts[0]: pair for pair in parts}
        parts = [last[key] for key in sorted(last, key=lambda key: (key.name, key.digest))]
    return Term(kind, "", parts)


def number_of(term: Term | None) -> float | None:
    value = value_of(term)
    return float(value) if type(value) in (int, float) and abs(value) < 1e300 else None

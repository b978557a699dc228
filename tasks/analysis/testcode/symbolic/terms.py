"""Terms: expressions with their variables replaced, so that layout and names do not matter."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

DISPLAYS = ("list", "tuple", "set", "dict")
"""The containers that Python can write out with brackets."""
MAX_LITERAL_NODES = 20_000
MAX_DECIMAL_BITS = 4000
"""Larger integers are named in hexadecimal, because Python limits decimal conversion."""
UNKNOWN: Any = object()
"""What `get_value` returns for a term that is not a literal. None is a possible value."""


class Term:
    """A node of a symbolic expression. Two terms are equal if their digests are.

    The digest covers `kind`, `name` and `parts`, and finding ids are made from it. So changing the
    spelling of a kind would void the findings that users have accepted. The main kinds are:

        constant        a Python value, which is the payload
        name            something from outside the project, by its dotted name: `math.isclose`
        module, own     a module of the project's source, and a name that such a module defines
        list, dict ...  a container; the parts of a dict are of the kind `pair`
        call            the function, then the arguments, then parts of the kind `keyword`
        attribute, item, operator, compare, and, or, not, if
                        the Python expression of that name
        each            any one element of something whose elements are not known
        function, class, self, test module
                        a definition in test code; the payload is the interpreter's object for it

    Terms share their parts, so a few lines can build one that is huge as a tree. Use `walk`, which
    visits each part once, instead of recursing.
    """

    __slots__ = (
        "digest",
        "from_project",
        "kind",
        "literal",
        "name",
        "parts",
        "payload",
        "volatile",
    )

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
        self.from_project: bool = kind in ("own", "module") or any(
            part.from_project for part in self.parts
        )
        """Whether the value depends on the project's source."""
        self.literal: bool = kind == "constant" or (
            kind in (*DISPLAYS, "pair") and all(part.literal for part in self.parts)
        )
        self.volatile: bool = kind in (*DISPLAYS, "pair") and any(p.volatile for p in self.parts)
        """Whether code that we do not follow may have changed the value since it was written."""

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

    def get_argument(self, position: int, *names: str) -> "Term | None":
        """Return the argument that was passed at this position or under one of these names."""
        if position < len(arguments := self.arguments):
            return arguments[position]
        return next((value for name, value in self.keywords.items() if name in names), None)


def make_constant(value: object) -> Term:
    if isinstance(value, int) and value.bit_length() > MAX_DECIMAL_BITS:
        return Term("constant", hex(value), payload=value)
    return Term("constant", repr(value), payload=value)


NONE, TRUE, FALSE = make_constant(None), make_constant(True), make_constant(False)


def make_name(name: str) -> Term:
    return Term("name", name)


def make_attribute(owner: Term, name: str) -> Term:
    outside = owner.kind == "name"
    return make_name(f"{owner.name}.{name}") if outside else Term("attribute", name, [owner])


def mark_volatile(term: Term) -> Term:
    """Return a copy of a literal whose content can no longer be relied on."""
    if term.kind not in ("constant", *DISPLAYS):
        return term
    copy = Term(term.kind, term.name, term.parts, term.payload)
    copy.volatile = True
    return copy


def walk(*terms: Term) -> Iterator[Term]:
    """Yield each distinct term and part once, outermost and leftmost first."""
    pending, seen = list(reversed(terms)), set()
    while pending:
        term = pending.pop()
        if term.digest not in seen:
            seen.add(term.digest)
            yield term
            pending.extend(reversed(term.parts))


def contains_term(term: Term, part: Term) -> bool:
    return any(inner.digest == part.digest for inner in walk(term))


def get_value(term: Term | None) -> Any:
    """Return the Python value of a literal, or UNKNOWN for any other term."""
    if term is None or not term.literal:
        return UNKNOWN
    try:
        return _build_value(term, [MAX_LITERAL_NODES])
    except (TypeError, OverflowError):
        return UNKNOWN


def _build_value(term: Term, room: list[int]) -> Any:
    """`room` holds one number, shared by all levels: how many more nodes may be built."""
    room[0] -= 1
    if room[0] < 0:
        raise OverflowError
    if term.kind == "constant":
        return term.payload
    build = {"list": list, "set": set, "dict": dict}.get(term.kind, tuple)
    return build([_build_value(part, room) for part in term.parts])


def make_literal(value: object) -> Term:
    if isinstance(value, dict):
        return make_display(
            "dict", [Term("pair", "", map(make_literal, item)) for item in value.items()]
        )
    if isinstance(value, list | tuple | set):
        return make_display(type(value).__name__, [make_literal(item) for item in value])
    return make_constant(value)


def make_display(kind: str, parts: list[Term]) -> Term:
    """Build a container. Sets and dicts are sorted, since their order has no meaning."""
    if kind == "set":
        parts = sorted(set(parts), key=lambda part: (part.name, part.digest))
    elif kind == "dict" and all(part.kind == "pair" for part in parts):
        last = {pair.parts[0]: pair for pair in parts}
        parts = [last[key] for key in sorted(last, key=lambda key: (key.name, key.digest))]
    return Term(kind, "", parts)


def get_number(term: Term | None) -> float | None:
    value = get_value(term)
    return float(value) if type(value) in (int, float) and abs(value) < 1e300 else None

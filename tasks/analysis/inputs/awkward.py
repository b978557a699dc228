"""The values that each operation finds awkward, whichever program it stands in.

Each row has its likeliest values first. `variations.py` decides where they are put.
"""

from collections.abc import Iterator
from string import punctuation
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.hints import Operation
from patchgate.tasks.analysis.inputs.recipes import Node, call, literal


class Awkward(NamedTuple):
    texts: tuple[str, ...] = ()
    """These stand in for a whole text, or for a field of it."""
    pieces: tuple[str, ...] = ()
    """These are added to a text."""
    numbers: tuple[float, ...] = ()
    items: tuple[object, ...] = ()
    """One of these is added to a collection whose items have other types."""
    others: tuple[object, ...] = ()
    """These stand in for a value of another type."""


NOT_QUITE_NUMBERS = (
    *("", "x", "0", "-1", "1.5", " 1 ", "1,000", "1e3", "007", "+1", "1_0", "10%", "nan", "inf"),
    *("\N{SUPERSCRIPT TWO}", "0x1f", "-", ".", "1.", "9" * 20),
)
AWKWARD = {
    Operation.FORMAT: Awkward(pieces=("{}", "{{", "%s", "%%", "{name}", "{", "%", "{{}}", "$")),
    Operation.ORDER: Awkward(texts=("B", "10", ""), numbers=(-1, 10), items=("a", 1, None)),
    Operation.PARSE_NUMBER: Awkward(
        texts=NOT_QUITE_NUMBERS, numbers=(-1, 2**53 + 1, 0.5, -1.5), others=(None, 1.5)
    ),
    Operation.INDEX: Awkward(texts=("", "a", " "), numbers=(0, -1)),
    Operation.LOOK_UP: Awkward(texts=("other", ""), numbers=(0, -1, 99)),
    Operation.TRUTH: Awkward(texts=("", " ", "0"), numbers=(0,), others=(None,)),
    Operation.NONE_CHECK: Awkward(texts=("",), numbers=(0,), others=(None,)),
    Operation.HASH: Awkward(texts=("",), items=([], {})),
    Operation.SPLIT: Awkward(
        texts=("", " "), pieces=("  ", "\n", "\t", "\r\n", "\N{NO-BREAK SPACE}", "\f", "\u2028")
    ),
    Operation.STRIP: Awkward(texts=(" ", ""), pieces=(" ", "\n", "\t", "\N{NO-BREAK SPACE}", "0")),
    Operation.REPLACE: Awkward(texts=("",)),
    Operation.CHANGE_CASE: Awkward(pieces=("A", "a", "ß", "'s", "İ", "é", "1")),
    Operation.ENCODE: Awkward(pieces=("é", "日", "\N{GRINNING FACE}", "e\u0301", "\ufeff", "\0")),
    Operation.ESCAPE: Awkward(pieces=("&", '"', "'", "<", " ", "/", "+", "%20", "\\", "é", "\n")),
    Operation.PATTERN: Awkward(pieces=("\n", " ", "\\", "é", "A", "0", *punctuation, "\\1")),
    Operation.PATH: Awkward(texts=("", ".", "/"), pieces=("/", ".", "../", "//", "?", "#", " ")),
    Operation.LENGTH: Awkward(texts=("", "a"), pieces=("日", "e\u0301"), numbers=(0, 1, -1)),
    Operation.DIVIDE: Awkward(numbers=(0, -1, 1, 3, -7, 10**17 + 1, 0.1)),
    Operation.ROUND: Awkward(numbers=(0.5, 2.5, -0.5, -1, 1.005, 0.999, 1e16), others=(2.5,)),
    Operation.TO_TEXT: Awkward(others=(None, 1)),
    Operation.JOIN: Awkward(texts=("",), items=(None, 1)),
}
FALSY = (0, "", False, [])
"""What is tried in place of None, where nothing says what else the place may hold."""
CHECKED_TYPES = {
    "str": literal("a"),
    "bytes": literal(b"a"),
    "int": literal(1),
    "float": literal(1.5),
    "bool": literal(True),
    "list": Node("list"),
    "tuple": Node("tuple"),
    "set": Node("set"),
    "dict": Node("dict"),
    "Mapping": Node("dict"),
    "Decimal": call("decimal:Decimal", literal("1.5")),
    "date": call("datetime:date", *map(literal, (2024, 2, 29))),
    "datetime": call("datetime:datetime", *map(literal, (2024, 2, 29, 12, 30))),
}
"""A value of each class that code commonly asks about."""


def list_look_alikes(node: Node) -> Iterator[Node]:
    """Yield the same content in classes that a check of the type may tell apart."""
    match node.shape:
        case "dict":
            yield call("collections:OrderedDict", node)
            yield call("types:MappingProxyType", node)
            yield call("collections:UserDict", node)
        case "list" | "tuple":
            yield node._replace(kind="tuple" if node.kind == "list" else "list")
            yield call("collections:deque", node)
        case "set":
            yield node._replace(kind="frozenset")
        case "bytes":
            yield call("builtins:bytearray", node)
        case "str":
            subclass = call("builtins:type", literal("Text"), _BASES_OF_TEXT, Node("dict"))
            yield Node("call", None, (subclass, node))
        case "int" if node.value in (0, 1):
            yield literal(bool(node.value))


_BASES_OF_TEXT = Node("tuple", None, (Node("name", "builtins:str"),))

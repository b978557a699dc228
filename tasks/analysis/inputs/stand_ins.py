"""Makes the objects that users pass and tests seldom do, such as a pipe for a stream."""

from collections.abc import Iterator

from patchgate.tasks.analysis.inputs.awkward import CHECKED_TYPES
from patchgate.tasks.analysis.inputs.datetimes import is_zone
from patchgate.tasks.analysis.inputs.hints import Operation
from patchgate.tasks.analysis.inputs.recipes import Node, call, keyword, literal

PATH = "pathlib:Path"
STREAMS = ("io:StringIO", "io:BytesIO")
MAX_FIELDS = 4
HOLDING_ITSELF = Node("code", "(lambda items: items.append(items) or items)")
TWICE = Node("code", "(lambda same: [same, same])")
HOURS_AHEAD = 9


def make_named_tuple(items: tuple[Node, ...]) -> Node:
    fields = " ".join("abcd"[: len(items)])
    kind = call("collections:namedtuple", literal("Row"), literal(fields))
    return Node("call", None, (kind, *items))


OF_EVERY_KIND = (
    call("types:SimpleNamespace", keyword("a", literal(1))),  # It cannot be hashed.
    make_named_tuple((literal(1), literal("a"))),
    Node("name", "http:HTTPStatus.OK"),
    CHECKED_TYPES["Decimal"],
    CHECKED_TYPES["date"],
    Node("set", None, (literal(1),)),
    literal(b"a"),
    call("builtins:range", literal(2)),
    Node("name", "builtins:int"),
)
"""These are for a function that takes any value, as a serializer does."""


def list_paths(node: Node) -> Iterator[Node]:
    """Yield a file's path as a `Path` if it is a text, and as a text if it is a `Path`."""
    if node.shape == PATH and [part.kind for part in node.parts] == ["name", "file"]:
        yield node.parts[1]
    elif node.kind == "file":
        yield call(PATH, node)


def list_equivalents(node: Node, operation: Operation) -> Iterator[Node]:
    """Yield what Python offers for the same purpose, and what this operation may fail on."""
    match operation:
        case Operation.ASK_FOR_NAME if node.kind == "code":
            yield call("functools:partial", node)
        case Operation.TYPE_CHECK if node.kind == "tuple" and 0 < len(node.parts) <= MAX_FIELDS:
            yield make_named_tuple(node.parts)


def list_with_shared_parts(node: Node) -> Iterator[Node]:
    """Code that asks for an object's `id` expects to meet one twice."""
    if node.kind == "list":
        yield Node("call", None, (HOLDING_ITSELF, node))
        yield Node("call", None, (TWICE, node))


def list_in_other_zones(moment: Node) -> Iterator[Node]:
    """Yield the same fields in a zone other than UTC, and with no zone."""
    parts = tuple(one for one in moment.parts if not is_zone(one))
    offset = call("datetime:timedelta", keyword("hours", literal(HOURS_AHEAD)))
    yield moment._replace(parts=(*parts, keyword("tzinfo", call("datetime:timezone", offset))))
    yield moment._replace(parts=parts)


def make_pipe(stream: Node) -> Node:
    """The base class of all streams refuses to seek, as a pipe or a socket does."""
    stream_class, *arguments = stream.parts
    methods = tuple(
        Node("pair", None, (literal(name), Node("name", f"io:IOBase.{name}")))
        for name in ("seek", "tell", "seekable")
    )
    bases = Node("tuple", None, (stream_class,))
    pipe_class = call("builtins:type", literal("Pipe"), bases, Node("dict", None, methods))
    return Node("call", None, (pipe_class, *arguments))

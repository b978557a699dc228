"""Reduces annotations to a small vocabulary of types that the host can generate and check.

A type is a list: its kind, then its parts. What is not understood is `["any"]`.
"""

from __future__ import annotations

import ast
import collections.abc as abc
import contextlib
import enum
import functools
import inspect
import itertools
import sys
import types
import typing
from typing import Any

from .recipes import Recipes

MAX_DEPTH = 9
MAX_PARTS = 1000
MAX_LITERALS = 60
ANY = ["any"]
SCALARS = {int: "int", float: "float", str: "str", bytes: "bytes", bool: "bool", type(None): "none"}
GENERICS = {
    **dict.fromkeys((list, abc.MutableSequence), "list"),
    **dict.fromkeys((abc.Sequence, abc.Collection, abc.Reversible), "sequence"),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), "set"),
    **dict.fromkeys((dict, abc.Mapping, abc.MutableMapping), "dict"),
    **dict.fromkeys((abc.Iterator, abc.Generator), "iterator"),
    abc.Iterable: "iterable",
    frozenset: "frozenset",
    tuple: "tuple",
    abc.Callable: "callable",
}
STREAMS = {typing.TextIO: "io:StringIO", typing.BinaryIO: "io:BytesIO"}
UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))
WRAPPERS = (typing.Annotated, typing.Final, typing.ClassVar)


class _TooLarge(Exception):
    """The type has more than MAX_PARTS parts at this depth."""


class _Room(typing.NamedTuple):
    """How much deeper a type may be read, and a count of the parts that it has so far."""

    levels: int
    parts: abc.Iterator[int]


def type_of(annotation: Any, module: str) -> list[Any]:
    """Read it as deep as fits. A union of records that hold it again grows with every level."""
    for levels in range(MAX_DEPTH, 0, -1):
        with contextlib.suppress(_TooLarge):
            return _read_part(annotation, module, _Room(levels, itertools.count()))
    return ANY


def _read_part(annotation: Any, module: str, room: _Room) -> list[Any]:
    if next(room.parts) >= MAX_PARTS:
        raise _TooLarge
    if not room.levels or annotation is inspect.Parameter.empty:
        return ANY
    try:
        return _read_annotation(annotation, module, room._replace(levels=room.levels - 1))
    except _TooLarge:
        raise
    except Exception:
        return ANY


def _read_annotation(annotation: Any, module: str, room: _Room) -> list[Any]:
    if isinstance(annotation, typing.ForwardRef):
        annotation = annotation.__forward_arg__
    if isinstance(annotation, str):
        annotation = ast.parse(annotation.strip(), mode="eval").body
    if isinstance(annotation, ast.expr):
        return _read_source(annotation, module, room)
    if isinstance(annotation, typing.TypeVar):
        bounds = annotation.__constraints__ or filter(None, [annotation.__bound__])
        return _apply(typing.Union, list(bounds), module, room)
    for field in ("__supertype__", "__value__"):  # NewType, and the `type` statement.
        if not isinstance(annotation, type) and hasattr(annotation, field):
            return _read_part(getattr(annotation, field), module, room)
    origin = typing.get_origin(annotation) or annotation
    return _apply(origin, list(typing.get_args(annotation)), module, room)


def _read_source(node: ast.expr, module: str, room: _Room) -> list[Any]:
    """Read it piece by piece, since the whole may be too new for this interpreter to evaluate."""
    if isinstance(node, ast.BinOp):
        return _apply(typing.Union, [node.left, node.right], module, room)
    if not isinstance(node, ast.Subscript):
        return _read_part(_evaluate(node, module), module, room)
    outer = _evaluate(node.value, module)
    parts: list[Any] = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if outer is typing.Optional:
        return _apply(typing.Union, [*parts, None], module, room)
    if outer is typing.Literal:
        parts = [_evaluate(part, module) for part in parts]
    parts = [... if getattr(part, "value", None) is ... else part for part in parts]
    return _apply(typing.get_origin(outer) or outer, parts, module, room)


def _apply(origin: Any, parts: list[Any], module: str, room: _Room) -> list[Any]:
    if origin is typing.Literal:
        return _one_of(parts)
    if origin is None or origin in SCALARS:
        return [SCALARS.get(origin, "none")]
    if origin is abc.Callable:
        return ["callable"]
    inner = [_read_part(part, module, room) for part in parts if part is not ...]
    if origin in UNIONS:
        return ["union", *inner] if inner else ANY
    if origin in WRAPPERS:
        return inner[0]
    if origin is typing.IO:
        origin = typing.BinaryIO if inner == [["bytes"]] else typing.TextIO
    if origin in STREAMS:
        return ["class", STREAMS[origin]]
    if origin is tuple and parts and ... not in parts:
        return ["fixed", *inner]
    if origin in GENERICS:
        kind, padded = GENERICS[origin], [*inner, ANY, ANY]
        return [kind, *padded[:2]] if kind == "dict" else [kind, padded[0]]
    if not isinstance(origin, type) or origin in (object, Any):
        return ANY
    if issubclass(origin, enum.Enum):
        return _one_of(list(origin))
    if getattr(origin, "_is_protocol", False) or inspect.isabstract(origin):
        return ["unknown"]
    if issubclass(origin, dict) and hasattr(origin, "__total__"):
        fields, home = origin.__annotations__.items(), origin.__module__
        return ["record", *([key, _read_part(part, home, room)] for key, part in fields)]
    return ["class", f"{origin.__module__}:{origin.__qualname__}"]


def _one_of(values: list[Any]) -> list[Any]:
    # An enum's members can be named only if its package counts as the project's.
    recipes = Recipes({type(value).__module__.partition(".")[0] for value in values})
    return ["literal", *filter(None, map(recipes.attempt, values[:MAX_LITERALS]))]


def _evaluate(node: ast.expr, module: str) -> Any:
    return eval(compile(ast.Expression(node), "<annotation>", "eval"), _namespace(module))


@functools.cache
def _namespace(module: str) -> dict[str, Any]:
    """Return a module's names, with those that it defines for type checkers only."""
    names = dict(vars(sys.modules[module]))
    with contextlib.suppress(Exception):
        for node in ast.parse(inspect.getsource(sys.modules[module])).body:
            if isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test):
                for statement in node.body:
                    _define(statement, names)
    return names


def _define(statement: Any, names: dict[str, Any]) -> None:
    if isinstance(statement, ast.AnnAssign) and statement.value:
        names[ast.unparse(statement.target)] = ast.unparse(statement.value)
        return
    with contextlib.suppress(Exception):
        exec(compile(ast.Module([statement], []), "<annotation>", "exec"), names)

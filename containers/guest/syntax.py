"""Parses source with the project's own interpreter, whose syntax may be newer than the host's."""

from __future__ import annotations

import ast
import base64
import warnings
from typing import Any


def parse(sources: list[str]) -> list[list[Any] | None]:
    """The flat tree of each base64 source, or None for one that does not parse."""
    return [_flat_tree(base64.b64decode(source)) for source in sources]


def _flat_tree(source: bytes) -> list[Any] | None:
    """Nodes as `[type, line, fields]`, root first. A child is an index, so JSON never nests."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes: list[ast.AST] = [ast.parse(source)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    places: dict[int, int] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, list):
            return [encode(item) for item in value]
        if not isinstance(value, ast.AST):
            return _scalar(value)
        if id(value) not in places:
            places[id(value)] = len(nodes)
            nodes.append(value)
        return places[id(value)]

    # `encode` appends to `nodes`, so this walks the whole tree without recursion.
    return [
        [
            type(node).__name__,
            getattr(node, "lineno", 0),
            {name: encode(value) for name, value in ast.iter_fields(node)},
        ]
        for node in nodes
    ]


def _scalar(value: Any) -> Any:
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return {"int": hex(value)}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    return {type(value).__name__: repr(value)}

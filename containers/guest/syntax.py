"""Parses source with the project's own interpreter, whose syntax may be newer than the host's."""

from __future__ import annotations

import ast
import base64
import warnings
from typing import Any

from ..protocol.source import FlatNode
from ..protocol.values import Base64


def parse(sources: list[Base64]) -> list[list[FlatNode] | None]:
    return [_flatten_tree(base64.b64decode(source)) for source in sources]


def _flatten_tree(source: bytes) -> list[FlatNode] | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes: list[ast.AST] = [ast.parse(source)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    indexes: dict[int, int] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, list):
            return [encode(item) for item in value]
        if not isinstance(value, ast.AST):
            return _encode_scalar(value)
        if id(value) not in indexes:
            indexes[id(value)] = len(nodes)
            nodes.append(value)
        return indexes[id(value)]

    # `encode` appends to `nodes`, so this walks the whole tree without recursion.
    return [
        (
            type(node).__name__,
            getattr(node, "lineno", 0),
            {name: encode(value) for name, value in ast.iter_fields(node)},
        )
        for node in nodes
    ]


def _encode_scalar(value: Any) -> Any:
    """Wrap a constant in a dict that names its type, since a bare number stands for a child."""
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return {"int": hex(value)}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    return {type(value).__name__: repr(value)}

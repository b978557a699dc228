"""Reduces source files to their symbols, so that the host need not parse them."""

from __future__ import annotations

import ast
import base64
import warnings
from typing import Any

from .normalise import normalised
from .symbols import Outliner


def files(sources: dict[str, str]) -> dict[str, Any]:
    """An outline per base64 source, or None for one that does not parse."""
    return {path: outline(base64.b64decode(source)) for path, source in sources.items()}


def outline(source: bytes) -> dict[str, Any] | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
        return Outliner().outline(normalised(tree))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None

"""Reduces source files to their symbols, so that the host need not parse them."""

from __future__ import annotations

import ast
import base64
import warnings

from ...protocol.source import ModuleOutline
from .normalise import normalised
from .symbols import Outliner


def files(sources: dict[str, str]) -> dict[str, ModuleOutline | None]:
    """An outline per base64 source, or None for one that does not parse."""
    return {path: outline(base64.b64decode(source)) for path, source in sources.items()}


def outline(source: bytes) -> ModuleOutline | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
        return Outliner().outline(normalised(tree))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None

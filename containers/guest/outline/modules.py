"""Parses each file, and hands its tree to the outliner."""

from __future__ import annotations

import ast
import base64
import warnings

from ...protocol.source import ModuleOutline
from .normalise import normalise
from .symbols import Outliner


def outline_files(sources: dict[str, str]) -> dict[str, ModuleOutline | None]:
    """Return the outline of each base64 source, or None for one that does not parse."""
    return {path: outline_source(base64.b64decode(source)) for path, source in sources.items()}


def outline_source(source: bytes) -> ModuleOutline | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
        return Outliner().outline(normalise(tree))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None

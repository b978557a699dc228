"""Parses each file, and hands its tree to the outliner."""

from __future__ import annotations

import ast
import base64
import re
import warnings

from ...protocol.source import ModuleOutline
from .normalise import normalise
from .statements import FUNCTIONS
from .symbols import Outliner

NOT_FOR_USERS = re.compile(
    r":meta private:|\bfor internal use\b|\bnot part of the public (api|interface)\b"
    r"|\b(not|never) (need to )?(use|call) this (function |method )?directly"
)


def outline_files(sources: dict[str, str]) -> dict[str, ModuleOutline | None]:
    """Return the outline of each base64 source, or None for one that does not parse."""
    return {path: outline_source(base64.b64decode(source)) for path, source in sources.items()}


def outline_source(source: bytes) -> ModuleOutline | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
        internal = _list_internal_functions(tree)
        outline = Outliner().outline(normalise(tree))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    for name in outline["symbols"].keys() & internal:
        outline["symbols"][name]["is_called_internal"] = True
    return outline


def _list_internal_functions(tree: ast.Module) -> list[str]:
    """Return the functions at the top of the module whose docstrings warn users off."""
    return [
        node.name
        for node in tree.body
        if isinstance(node, FUNCTIONS)
        and NOT_FOR_USERS.search(" ".join((ast.get_docstring(node) or "").lower().split()))
    ]

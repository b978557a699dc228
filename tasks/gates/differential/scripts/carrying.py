"""Copies guest modules into a witness's script, which must run without patchgate.

Some differences show only with the guest's own tools, such as its fixed clock. A script gets the
source of the very module that the replay used, so the two cannot drift apart. The modules are
pasted one after another into a single namespace. A module that a script may carry must therefore
import only the standard library and names from other such modules (`from .guard import Guard`).
"""

import ast
import posixpath
from functools import cache
from importlib.resources import files
from typing import NamedTuple

FUTURE_IMPORT = "from __future__ import annotations"


class _Carried(NamedTuple):
    body: str
    """The module's source, without its docstring, its future import and its relative imports."""
    imported: list[str]
    """The guest modules that those relative imports name."""


def carry(*modules: str) -> str:
    """Return the source of guest modules such as `replay/guard`, and of those that they import.

    The result must come first in its script, since it starts with a future import.
    """
    bodies: dict[str, str] = {}
    for module in modules:
        _add_module(module, bodies)
    return "\n\n\n".join([FUTURE_IMPORT, *bodies.values()]) if bodies else ""


def _add_module(module: str, bodies: dict[str, str]) -> None:
    if module not in bodies:
        carried = _read_module(module)
        for imported in carried.imported:
            _add_module(imported, bodies)
        bodies[module] = carried.body


@cache
def _read_module(module: str) -> _Carried:
    source = files("patchgate.containers.guest").joinpath(f"{module}.py").read_text("utf-8")
    tree = ast.parse(source)
    left_out = tree.body[:1] if ast.get_docstring(tree) else []
    imported = []
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and (node.level or node.module == "__future__"):
            left_out.append(node)
            if node.level:
                path = [module, *[".."] * node.level, *(node.module or "").split(".")]
                imported.append(posixpath.normpath(posixpath.join(*path)))
    # The other lines are kept as they are written, with their comments.
    lines = source.splitlines(keepends=True)
    for node in reversed(left_out):
        del lines[node.lineno - 1 : node.end_lineno]
    return _Carried("".join(lines).strip(), imported)

"""Copies guest modules into a witness's script, which must run without patchgate."""

import posixpath
import re
from importlib.resources import files

FUTURE_IMPORT = "from __future__ import annotations"
RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]+) import .*\n", re.MULTILINE)


def carry(*modules: str) -> str:
    """Return the source of guest modules such as `replay/pins`, and of those that they import.

    The result must come first in its script.
    """
    sources: dict[str, str] = {}
    for module in modules:
        _add_module(module, sources)
    return "\n\n\n".join([FUTURE_IMPORT, *sources.values()]) if sources else ""


def _add_module(module: str, sources: dict[str, str]) -> None:
    if module in sources:
        return
    source = files("patchgate.containers.guest").joinpath(f"{module}.py").read_text("utf-8")
    for dots, name in RELATIVE_IMPORT.findall(source):
        path = posixpath.join(module, *[".."] * len(dots), *name.split("."))
        _add_module(posixpath.normpath(path), sources)
    sources[module] = RELATIVE_IMPORT.sub("", source.partition(FUTURE_IMPORT)[2]).strip()

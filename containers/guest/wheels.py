"""Turns a wheel into files of the workspace's virtual environment."""

from __future__ import annotations

import configparser
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import workspace
from .mirror import Content

SCRIPT = """#!{python}
import sys
from {module} import {name}
sys.exit({call}())
"""


def contents(wheel: Path, skip: Callable[[str], bool] = lambda name: False) -> dict[str, Content]:
    """By path from the virtual environment's root."""
    found: dict[str, Content] = {}
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if not name.endswith("/") and not skip(name):
                found.update(_placed(name, archive.read(name)))
    return found


def _placed(name: str, data: bytes) -> Iterator[tuple[str, Content]]:
    top, _, rest = name.partition("/")
    scheme, _, inner = rest.partition("/")
    if not top.endswith(".data"):
        yield f"{workspace.SITE}/{name}", (data, "file")
    elif scheme == "scripts":
        if data.startswith(b"#!python"):
            data = f"#!{workspace.python()}\n".encode() + data.partition(b"\n")[2]
        yield f"bin/{inner}", (data, "executable")
    else:
        yield f"{workspace.SITE}/{inner}" if scheme.endswith("lib") else inner, (data, "file")
    if top.endswith(".dist-info") and rest == "entry_points.txt":
        yield from _scripts(data.decode())


def _scripts(entry_points: str) -> Iterator[tuple[str, Content]]:
    parser = configparser.ConfigParser(delimiters=["="], interpolation=None, strict=False)
    parser.optionxform = str  # pyright: ignore[reportAttributeAccessIssue]
    parser.read_string(entry_points)
    for group in filter(parser.has_section, ("console_scripts", "gui_scripts")):
        for command, target in parser.items(group):
            module, _, call = (part.strip() for part in target.partition("[")[0].partition(":"))
            name = call.partition(".")[0]
            script = SCRIPT.format(python=workspace.python(), module=module, name=name, call=call)
            yield f"bin/{command}", (script.encode(), "executable")

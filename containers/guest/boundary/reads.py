"""Notices which environment variables, files and folders the project reads.

A witness's script may carry this file.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection
from types import FrameType
from typing import Any

from ..hooks import wrap
from ..replay.callers import package_of

# The project reads a variable or a file through these, so the reader is whoever called them.
GO_BETWEENS = (
    *("os", "collections", "_collections_abc", "pathlib", "codecs", "configparser", "contextlib"),
    *("environ", "environs", "decouple", "dotenv", "starlette", "glob", "shutil"),
)
OPENS_FOR_WRITING = os.O_WRONLY | os.O_RDWR


def watch_reads(packages: Collection[str], note: Callable[[str, str, FrameType], None]) -> None:
    """Call `note` with "environment" or "file", the name, and the frame that asked for it."""

    def get_variable(get: Any, variables: Any, name: Any) -> Any:
        reader = _find_reader(sys._getframe(2))
        if isinstance(name, str) and package_of(reader) in packages:
            # Code that copies the whole environment names no variable of it.
            is_set = variables.encodekey(name) in variables._data
            if not is_set or name in reader.f_code.co_consts:
                note("environment", name, reader)
        return get(variables, name)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not (
            isinstance(arguments[0], int) or arguments[2] & OPENS_FOR_WRITING
        ):
            # The interpreter opens a script before any code runs, and so with no caller.
            caller = sys._getframe().f_back
            if caller and package_of(reader := _find_reader(caller)) in packages:
                note("file", os.fsdecode(arguments[0]), reader)

    wrap(type(os.environ), "__getitem__", get_variable)
    sys.addaudithook(audit)


def watch_listings(packages: Collection[str], note: Callable[[str, str, FrameType], None]) -> None:
    """Call `note` in the same way, with "folder", when the project lists one."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        caller = sys._getframe().f_back if event in ("os.listdir", "os.scandir") else None
        if caller and package_of(reader := _find_reader(caller)) in packages:
            note("folder", str(arguments[0]), reader)

    sys.addaudithook(audit)


def _find_reader(frame: FrameType) -> FrameType:
    while package_of(frame) in GO_BETWEENS and frame.f_back:
        frame = frame.f_back
    return frame

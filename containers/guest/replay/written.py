"""Reads the files, folders and settings of the process that a call leaves behind.

A witness's script may carry this file.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import stat
from collections.abc import Collection, Mapping
from typing import Any

MAX_FILE_BYTES = 1 << 20
USUAL_UMASK = 0o022


def places_in(folder: str) -> dict[str, str]:
    """Return the full path of everything under the folder, by its relative path."""
    return {
        os.path.relpath(os.path.join(parent, name), folder): os.path.join(parent, name)
        for parent, folders, files in os.walk(folder)
        for name in (*folders, *files)
    }


def contents_of(places: Mapping[str, str], log_files: Collection[str] = ()) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, place in sorted(places.items()):
        with contextlib.suppress(OSError):
            if os.path.islink(place):
                found[name] = f"link to {os.readlink(place)}"
            elif os.path.isdir(place):
                found[name] = "folder"
            elif os.path.isfile(place) and place not in log_files:
                found[name] = _read_file(place)
    return found


def _read_file(place: str) -> bytes:
    with open(place, "rb") as file:
        start, rest = file.read(MAX_FILE_BYTES), file.read()
    return start + hashlib.sha256(rest).hexdigest().encode() if rest else start


def modes_of(places: Mapping[str, str]) -> dict[str, str]:
    found = {}
    for name, place in sorted(places.items()):
        with contextlib.suppress(OSError):
            found[name] = oct(stat.S_IMODE(os.lstat(place).st_mode))
    return found


def read_umask() -> int:
    umask = os.umask(USUAL_UMASK)
    if umask != USUAL_UMASK:
        os.umask(umask)
    return umask


class ProcessSettings:
    """The umask, working folder and environment as they were when this was made."""

    def __init__(self) -> None:
        self._umask = read_umask()
        self._folder = os.getcwd()
        self._environment = dict(os.environ)

    def changes(self, only_umask: bool = False) -> dict[str, str]:
        changed = {}
        if read_umask() != self._umask:
            changed["the umask"] = oct(read_umask())
        if only_umask:
            return changed
        with contextlib.suppress(OSError):
            if os.getcwd() != self._folder:
                changed["the working folder"] = os.getcwd().replace(self._folder, ".")
        for name in sorted({*self._environment, *os.environ}):
            if os.environ.get(name) != self._environment.get(name):
                changed[f"${name}"] = os.environ.get(name, "<unset>")
        return changed

    def restore(self) -> None:
        os.umask(self._umask)
        os.chdir(self._folder)
        if os.environ != self._environment:
            os.environ.clear()
            os.environ.update(self._environment)

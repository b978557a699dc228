"""Notices a call that reads what differs between the sides for reasons other than their code.

A linter that reads its own source sees the patch, and a call that lists /proc sees its own sandbox.
The host leaves such a case out of the comparison.
"""

from __future__ import annotations

import os
import sys
from types import FrameType
from typing import Any

PYTHONS_OWN_READERS = ("importlib", "_frozen_importlib", "linecache")
"""They read source in order to import it, or to quote it in a warning or a traceback."""
OF_THE_SANDBOX = ("/proc/", "/etc/passwd", "/etc/group", "/etc/host")
"""Each sandbox has its own processes, user and name."""
EDITABLE_INSTALL = "__editable__"
"""The files that put the project on the path have this in their names, along with its version."""


class Surroundings:
    """`edited` are the patch's files. Reading those in `data` is behaviour, and so is importing."""

    def __init__(self, root: str, folder: str, edited: list[str], data: list[str]) -> None:
        self.were_read = False
        self._root = root + os.sep
        self._folder = folder + os.sep
        self._edited = {os.path.join(root, path) for path in edited if path not in data}
        sys.addaudithook(self._audit)

    def start_case(self, source: str) -> None:
        """A call that is given an edited file may just ask if it exists, and no hook sees that."""
        self.were_read = self._root in source and any(file in source for file in self._edited)
        self.were_read |= EDITABLE_INSTALL in source

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
            return
        if not _name_reader(sys._getframe(1)).startswith(PYTHONS_OWN_READERS):
            place = os.path.realpath(os.fsdecode(arguments[0] or "."))
            varies = self._file_varies if event == "open" else self._listing_varies
            self.were_read |= varies(place)

    def _file_varies(self, file: str) -> bool:
        return file in self._edited or file.startswith(OF_THE_SANDBOX) or "__pycache__" in file

    def _listing_varies(self, folder: str) -> bool:
        folder = folder.rstrip(os.sep) + os.sep
        if folder.startswith((self._folder, sys.base_prefix + "/lib")) or "site-packages" in folder:
            return False
        if not folder.startswith(self._root) or os.path.isdir(folder + "__pycache__"):
            return True
        return any(file.startswith(folder) for file in self._edited)


def _name_reader(frame: FrameType) -> str:
    """Return the module that wants the file. `tokenize` only opens it for another."""
    while frame.f_globals.get("__name__") == "tokenize" and frame.f_back:
        frame = frame.f_back
    return frame.f_globals.get("__name__", "")

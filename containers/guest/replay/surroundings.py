"""Notices a call that reads what differs between the sides for reasons other than their code.

A linter that reads its own source sees the patch, and a call that lists /proc sees its own sandbox.
The host leaves such a case out of the comparison.
"""

from __future__ import annotations

import os
import sys
from typing import Any


class Surroundings:
    """`edited` are the patch's files. Reading those in `data` is behaviour, and so is importing."""

    def __init__(self, root: str, folder: str, edited: list[str], data: list[str]) -> None:
        self.were_read = False
        self._root = root + os.sep
        self._folder = folder + os.sep
        self._edited = {os.path.join(root, path) for path in edited if path not in data}
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
            reader = sys._getframe(1).f_globals.get("__name__", "")
            if not reader.startswith(("importlib", "_frozen_importlib", "linecache", "tokenize")):
                place = os.path.realpath(os.fsdecode(arguments[0] or "."))
                self.were_read |= (
                    self._file_varies(place) if event == "open" else self._listing_varies(place)
                )

    def _file_varies(self, file: str) -> bool:
        return file in self._edited or file.startswith("/proc/") or "__pycache__" in file

    def _listing_varies(self, folder: str) -> bool:
        folder = folder.rstrip(os.sep) + os.sep
        if folder.startswith((self._folder, sys.base_prefix + "/lib")) or "site-packages" in folder:
            return False
        if not folder.startswith(self._root) or os.path.isdir(folder + "__pycache__"):
            return True
        return any(file.startswith(folder) for file in self._edited)

"""Notices when anything reads a file that only stands in for Git LFS content.

A file of the tree is written with its access time equal to its modification time. The system
moves the access time at the first read, whichever program or library does the reading.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from .mirror import FIRST_MTIME


class Placeholders:
    def __init__(self, tree: Path, names: Sequence[str], spare_file: Path) -> None:
        self._tree = tree
        self._names = names
        # On a disk that keeps no access times, any of them may have been read.
        self._read = names[0] if names and not _keeps_access_times(spare_file) else None

    def find_read(self) -> str | None:
        """Return one that has been read at any time. Ask before the tree is written again."""
        if self._read is None:
            self._read = next((name for name in self._names if _was_read(self._tree / name)), None)
        return self._read


def _keeps_access_times(spare_file: Path) -> bool:
    spare_file.write_bytes(b"content")
    os.utime(spare_file, (FIRST_MTIME, FIRST_MTIME))
    spare_file.read_bytes()
    was_noticed = _was_read(spare_file)
    spare_file.unlink()
    return was_noticed


def _was_read(path: Path) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return True  # It was moved, and may have been read elsewhere.
    return status.st_atime_ns != status.st_mtime_ns

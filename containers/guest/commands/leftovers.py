"""Finds and removes what a run left in the tree, HOME and TMPDIR."""

from __future__ import annotations

import contextlib
import os
import stat

Survey = dict[str, tuple[int, ...]]


def survey(folders: list[str]) -> Survey:
    """Return every path's signature. A folder's shows even a file that was made and removed."""
    found: Survey = {}
    for folder in folders:
        _visit(folder, found)
    return found


def _visit(path: str, found: Survey) -> None:
    with contextlib.suppress(OSError):
        status = os.lstat(path)
        found[path] = (status.st_mode, status.st_ino, status.st_size, status.st_ctime_ns)
        if stat.S_ISDIR(status.st_mode):
            names = os.listdir(path)
            # Python may add its cache to such a folder at any import, and that is no state.
            if any(name.endswith(".py") for name in names):
                found[path] = (status.st_mode, status.st_ino)
            for name in names:
                if name != "__pycache__":
                    _visit(f"{path}/{name}", found)


def sweep(folders: list[str], before: Survey) -> bool:
    """Remove what is new. Return False if something older changed, which takes a fresh tree."""
    now = survey(folders)
    for path in sorted(now.keys() - before.keys(), reverse=True):
        try:
            (os.rmdir if stat.S_ISDIR(now[path][0]) else os.unlink)(path)
        except OSError:
            return False
    return all(
        now.get(path, ())[:2] == was[:2] if stat.S_ISDIR(was[0]) else now.get(path) == was
        for path, was in before.items()
    )

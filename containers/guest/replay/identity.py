"""Hides which sandbox this is: each has its own copy of the tree, and maybe its own user."""

from __future__ import annotations

import functools
import os
import pwd
import stat
from typing import Any

NOBODY = 65534


class Identity:
    """Files are numbered as they are first seen. Their numbers show in ETags and caches' keys."""

    def __init__(self) -> None:
        self._user = os.getuid()
        self._inodes: dict[tuple[int, int], int] = {}
        for name in ("getuid", "geteuid", "getgid", "getegid"):
            setattr(os, name, lambda: NOBODY)
        entry_of = pwd.getpwuid
        pwd.getpwuid = lambda user: self._entry(entry_of, user)
        for name in ("stat", "lstat", "fstat"):
            real = getattr(os, name)
            replacement = functools.partial(self._status, real)
            setattr(os, name, replacement)
            # The standard library looks in these sets to learn what a function can do.
            for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                if real in able:
                    able.add(replacement)

    def reset(self) -> None:
        self._inodes.clear()

    def _entry(self, entry_of: Any, user: int) -> pwd.struct_passwd:
        if user != NOBODY:
            return entry_of(user)
        entry = entry_of(self._user)
        return pwd.struct_passwd((*entry[:2], NOBODY, NOBODY, *entry[4:]))

    def _status(self, real: Any, /, *arguments: Any, **options: Any) -> os.stat_result:
        status = real(*arguments, **options)
        fields, more = status.__reduce__()[1]
        mode, inode, device, links, user, group, size, _, modified, _ = fields
        if user == self._user:
            user = group = NOBODY
        # A folder keeps its number, since shutil compares that with what os.scandir gave.
        if stat.S_ISREG(mode):
            inode, device = self._inodes.setdefault((device, inode), len(self._inodes) + 1), 1
        for name in ("st_atime", "st_ctime"):
            more.update({name: status.st_mtime, f"{name}_ns": status.st_mtime_ns})
        return os.stat_result(
            (mode, inode, device, links, user, group, size, modified, modified, modified), more
        )

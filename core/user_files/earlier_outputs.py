"""Remembers the reports that were written into a checkout, so that no later patch includes them.

The record is a digest in the user's cache. A mark inside the file would not do, since a candidate
could copy it to hide a file of its own.
"""

import os
from contextlib import suppress
from pathlib import Path

from patchgate.core.digest import sha256
from patchgate.core.folders import cache_folder
from patchgate.core.user_files.output_files import find_checkout


def remember_output(path: Path) -> None:
    """Record the present content of a file, whose path must hold no links."""
    if find_checkout(path) is None:
        return
    # Without a record the file is merely judged with the next patch, so do not fail.
    with suppress(OSError):
        record = _locate_record(path)
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_bytes(sha256(path.read_bytes()).encode())


def is_earlier_output(path: Path) -> bool:
    """Whether patchgate wrote this file, and nobody has changed it since."""
    try:
        recorded = _locate_record(path).read_bytes()
        is_plain_file = path.is_file() and not path.is_symlink()
        return is_plain_file and recorded == sha256(path.read_bytes()).encode()
    except OSError:
        return False


def _locate_record(path: Path) -> Path:
    return cache_folder() / "outputs" / sha256(os.fsencode(path))

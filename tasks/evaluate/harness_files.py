"""Notices edits to the files that a harness's replies may depend on."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from patchgate.core.digest import digest_of

MAX_FILES = 200_000
SKIPPED_FOLDERS = {".git", "__pycache__"}

Stamp = list[int] | None
"""Changes whenever the file does. None if there is no such file."""


def read_stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    # Unlike the time of modification, the time of change cannot be set back.
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def digest_files(
    words: Sequence[str], folder: Path, variables: dict[str, str], own_folders: set[Path]
) -> str | None:
    """Return a digest of the files around a command, or None if they are too many to watch.

    Those are the whole repository, ignored files included, the program, the folder of each file
    that the command names, and each file that a variable names.
    """
    repository = next((one for one in (folder, *folder.parents) if (one / ".git").exists()), folder)
    named = [folder / part for word in words[1:] for part in (word, *re.split(r"[\s=]", word))]
    roots = {repository, *filter(os.path.isdir, named)}
    roots |= {path.parent for path in named if os.path.isfile(path)}
    program = folder / words[0] if os.sep in words[0] else shutil.which(words[0])
    paths = {str(program)}
    paths |= {value for value in variables.values() if os.path.isfile(value)}
    visited = {str(one.resolve()) for one in own_folders}
    for root in sorted(roots):
        for path in _walk_files(root, visited):
            paths.add(path)
            if len(paths) > MAX_FILES:
                return None
    return digest_of({path: read_stamp(path) for path in paths})


def list_imported_files(bytecode_folder: str) -> Iterator[str]:
    """Yield each source file that a Python has imported with this PYTHONPYCACHEPREFIX.

    Python keeps the bytecode of /lib/agent.py there as lib/agent.cpython-312.pyc. That names what
    a harness imports from anywhere on the machine, and through any wrapper script.
    """
    for folder, _, names in os.walk(bytecode_folder):
        source_folder = folder.removeprefix(bytecode_folder) or os.sep
        for name in names:
            if name.endswith(".pyc"):
                yield os.path.join(source_folder, f"{name.partition('.')[0]}.py")


def _walk_files(root: Path, visited: set[str]) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real_folder = os.path.realpath(folder)
        if real_folder in visited:
            subfolders.clear()
            continue
        visited.add(real_folder)
        subfolders[:] = sorted(set(subfolders) - SKIPPED_FOLDERS)
        yield from (os.path.join(folder, name) for name in names)

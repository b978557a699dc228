"""Puts the text of a file in the place of its path, so that a replay can vary what it holds.

A test's temporary file is gone by the time of a replay, and the base lacks the patch's new samples.
"""

from __future__ import annotations

import ast
import contextlib
import itertools
import os
import posix  # A test may replace the functions of `os`, and count the calls to them.
import posixpath
import re
import stat
from collections import Counter
from typing import Any

from ..replay.recipes import MAX_TEXT_LENGTH, Recipe, literal

MAX_PATH_LENGTH = 300
UNNOTICED = posix.O_RDONLY | getattr(posix, "O_NOATIME", 0)
"""Reading must not count as a use of a Git LFS placeholder."""
SECRET = re.compile(r"^\.env|^id_|netrc$|pypirc$|\.(pem|key)$|secret|credential", re.IGNORECASE)


class InputFiles:
    """Only the files under the project's `root`, and temporary ones, count as a test's input."""

    def __init__(self, root: str) -> None:
        self._root = f"{root}/"
        self._temporary = f"{os.environ.get('TMPDIR', root)}/"

    def read_named_files(self, step: dict[str, Any]) -> dict[str, Recipe]:
        """Return a recipe for each text file that the call names, by the source of its path."""
        pending = list_arguments(step)
        found = {}
        for kind, source, parts in pending:
            pending += parts
            if kind == "literal" and _may_be_a_path(source) and source not in found:
                with contextlib.suppress(OSError, ValueError):
                    if recipe := self._read(ast.literal_eval(source)):
                        found[source] = recipe
        # A replay writes all files into one folder, where two of one name would be the same file.
        names = Counter(name for _, name, _ in found.values())
        return {source: recipe for source, recipe in found.items() if names[recipe[1]] == 1}

    def is_temporary(self, source: str) -> bool:
        """Tell whether the path is of no use once its test has ended."""
        given = ast.literal_eval(source)
        return given.startswith("/") and not given.startswith(self._root)

    def _read(self, given: str) -> Recipe | None:
        """Return None, or raise OSError or ValueError, if it is no such file."""
        place = posixpath.normpath(posixpath.join(posix.getcwd(), given))
        top = next((top for top in (self._root, self._temporary) if place.startswith(top)), None)
        name = posixpath.basename(place)
        if not top or (top == self._root and SECRET.search(name)):
            return None
        # A link may lead anywhere, and opening a pipe would wake its writer.
        steps = itertools.accumulate(place[len(top) :].split("/"), posixpath.join)
        *folders, file = (posix.lstat(top + step) for step in steps)
        is_plain = stat.S_ISREG(file.st_mode) and all(stat.S_ISDIR(one.st_mode) for one in folders)
        if not is_plain or file.st_size > MAX_TEXT_LENGTH:
            return None
        return ["file", name, [literal(_read_text(place, file) if file.st_size else "")]]


def _read_text(place: str, file: os.stat_result) -> str:
    # To close a file releases the test's locks on it, so one that is open is read where it is.
    for descriptor in map(int, posix.listdir("/dev/fd")):
        if _is_open_as(file, descriptor):
            return posix.pread(descriptor, MAX_TEXT_LENGTH, 0).decode()
    descriptor = posix.open(place, UNNOTICED)
    try:
        return posix.read(descriptor, MAX_TEXT_LENGTH).decode()
    finally:
        posix.close(descriptor)


def _is_open_as(file: os.stat_result, descriptor: int) -> bool:
    try:
        return posixpath.samestat(file, posix.fstat(descriptor))
    except OSError:
        return False  # The listing has a descriptor of its own, which is closed by now.


def list_arguments(step: dict[str, Any]) -> list[Recipe]:
    return [*step["extra"], *(recipe for _, recipe in (*step["positional"], *step["keywords"]))]


def put_files_in(step: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of the step, with each of its "files" in the place of that file's path."""

    def replace(recipe: Recipe) -> Recipe:
        kind, value, parts = recipe
        is_path = kind == "literal" and value in step["files"]
        return step["files"][value] if is_path else [kind, value, [*map(replace, parts)]]

    return {
        **step,
        "positional": [[name, replace(recipe)] for name, recipe in step["positional"]],
        "extra": [replace(recipe) for recipe in step["extra"]],
        "keywords": [[name, replace(recipe)] for name, recipe in step["keywords"]],
    }


def _may_be_a_path(source: str) -> bool:
    is_short_text = source.startswith("'") and len(source) <= MAX_PATH_LENGTH
    return is_short_text and ("." in source or "/" in source) and "\\n" not in source

"""Puts the text of a file in the place of its path, so that a replay can vary what it holds.

A test's temporary file is gone by the time of a replay, and the base lacks the patch's new samples.
"""

from __future__ import annotations

import ast
import contextlib
import os
import posix  # A test may replace the functions of `os`, and count the calls to them.
import stat
from typing import Any

from ..replay.recipes import MAX_TEXT_LENGTH, Recipe, literal

MAX_PATH_LENGTH = 300
# A pipe must not hold up the test, and reading must not count as a use of a Git LFS placeholder.
UNNOTICED = posix.O_RDONLY | posix.O_NONBLOCK | getattr(posix, "O_NOATIME", 0)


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
                    found[source] = self._read(ast.literal_eval(source))
        return found

    def is_temporary(self, source: str) -> bool:
        """Tell whether the path is of no use once its test has ended."""
        given = ast.literal_eval(source)
        return given.startswith("/") and not given.startswith(self._root)

    def _read(self, given: str) -> Recipe:
        """Raise OSError or ValueError if it is no such file."""
        place = given if given.startswith("/") else f"{posix.getcwd()}/{given}"
        if not place.startswith((self._root, self._temporary)):
            raise ValueError(given)
        descriptor = posix.open(place, UNNOTICED)
        try:
            status = posix.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_TEXT_LENGTH:
                raise ValueError(given)
            text = posix.read(descriptor, MAX_TEXT_LENGTH).decode()
        finally:
            posix.close(descriptor)
        return ["file", place.rpartition("/")[2], [literal(text)]]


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

"""Keeps a varied test from doing anything outside its temporary folder that the real one did not.

A varied path or address could name anything, and the project's code would act on it.
"""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any

from .. import files
from ..boundary.command_runs import is_installed_here
from ..replay.guard import CHANGES_PATHS, Guard

JOURNAL = "journal"
"""Every process of a test run writes to this file."""
STARTS_A_PROGRAM = ("subprocess.Popen", "os.posix_spawn")


class Fence(Guard):
    """It learns what is allowed from the tests as they are written, until `is_learning` ends."""

    def __init__(self) -> None:
        self.is_learning = True
        self.allowed: set[str] = set()
        self._project = os.path.realpath(os.getcwd()) + os.sep
        self._scratch_folders: set[str] = set()
        self._made: list[str] = []
        super().__init__(tempfile.gettempdir())

    def start_run(self, is_varied: bool) -> None:
        """What earlier runs made, as in a shared fixture, is not this run's to change."""
        self.is_learning = not is_varied
        self._made = []

    def remove_what_was_made(self) -> None:
        """Later variants share the tree."""
        self.active = False
        for place in self._made:
            files.remove(Path(place))

    def _refuse(self, event: str, *details: Any) -> None:
        attempt = repr((event, details))
        if event == "write" and os.path.basename(details[0]) == JOURNAL:
            return
        changes_a_path = event == "write" or event in CHANGES_PATHS
        is_scratch = changes_a_path and self._is_scratch(event, details[0])
        if self.is_learning:
            self.allowed.add(attempt)
        elif not (is_scratch or attempt in self.allowed or _starts_python(event, details)):
            super()._refuse(event, *details)

    def _is_scratch(self, event: str, path: str) -> bool:
        """A test may keep temporary files in the project, under names that differ in every run.

        So a variant may make new files wherever its test did, and then change those.
        """
        place = os.path.realpath(path)
        is_new = event in ("write", "os.mkdir") and not os.path.lexists(place)
        if is_new and place.startswith(self._project):
            if self.is_learning:
                self._scratch_folders.add(os.path.dirname(place))
            if os.path.dirname(place) in self._scratch_folders:
                self._made.append(place)
        return any((place + os.sep).startswith(made + os.sep) for made in self._made)


def _starts_python(event: str, details: tuple[Any, ...]) -> bool:
    """The project's own interpreter puts up a fence of its own as it starts."""
    words = details[0] if event in STARTS_A_PROGRAM else None
    return isinstance(words, (list, tuple)) and bool(words) and is_installed_here(str(words[0]))

"""Notes the effects of a call that a test makes, and lets them all happen.

A witness's script may carry this file.
"""

from __future__ import annotations

import asyncio
import functools
import os
import sys
import threading
import time
from collections.abc import Collection
from typing import Any

from ..replay.callers import calling_frames, package_of
from ..replay.logged import Logged, overhear
from ..replay.warned import Warned
from ..replay.written import ProcessSettings, contents_of

MAX_WATCHED_FILES = 100
OPENS_TO_WRITE = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
# Which argument of each audit event names the path that it leaves changed.
CHANGED_PATH = {"os.mkdir": 0, "os.chmod": 0, "os.rename": 1, "os.link": 1, "os.symlink": 1}


class LiveEffects:
    """Make it before the project is imported. It cannot be removed once made."""

    def __init__(self, packages: Collection[str]) -> None:
        self.warned = Warned(packages)
        self.logged = Logged(packages)
        self._packages = packages
        self._hook_sleeping()
        self.listen()
        sys.addaudithook(self._audit)

    def listen(self) -> None:
        self.warned.listen()
        self.logged.listen()
        self.settings = ProcessSettings()
        self.slept = 0.0
        self.printed: list[str] = []
        self.places: dict[str, str] = {}
        """Paths by their last part, since each run of a test has a temporary folder of its own."""
        self._removed: list[str] = []
        self._thread = threading.get_ident()
        self._other_threads = set(threading.enumerate()) - {threading.current_thread()}
        overhear(sys.stdout, self._note_printed)

    def contents(self) -> dict[str, Any]:
        written = contents_of(self.places, self.logged.files)
        return dict(sorted({**dict.fromkeys(self._removed, "removed"), **written}.items()))

    def _note_printed(self, text: str) -> None:
        if not self.logged.is_emitting:
            self.printed.append(text)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & OPENS_TO_WRITE:
            self._note_path(arguments[0])
        elif event in CHANGED_PATH:
            self._note_path(arguments[CHANGED_PATH[event]])
        elif event in ("os.remove", "os.rmdir"):
            self._note_path(arguments[0], is_removed=True)

    def _works_for_the_call(self) -> bool:
        """A call may start threads, or use a pool's. Any other thread has work of its own."""
        if threading.current_thread() not in self._other_threads:
            return True
        return any(package_of(frame) == "concurrent" for frame in calling_frames())

    def _note_path(self, path: Any, is_removed: bool = False) -> None:
        if isinstance(path, int) or not self._works_for_the_call():
            return
        text = os.fsdecode(path)
        name = os.path.basename(text.rstrip(os.sep))
        if "__pycache__" in text or text.startswith("/dev/"):
            return
        if is_removed:
            if name not in self.places and os.path.lexists(text):
                self._removed.append(name)
        # Making sure that a folder exists changes nothing if it does.
        elif len(self.places) < MAX_WATCHED_FILES and not (
            os.path.isdir(text) and sys._getframe(2).f_code.co_name in ("mkdir", "makedirs")
        ):
            self.places[name] = os.path.realpath(text)

    def _hook_sleeping(self) -> None:
        sleep, sleep_async = time.sleep, asyncio.sleep

        @functools.wraps(sleep)
        def note_and_sleep(seconds: float) -> None:
            self._note_sleep(seconds)
            sleep(seconds)

        @functools.wraps(sleep_async)
        async def note_and_sleep_async(delay: float, *arguments: Any, **options: Any) -> Any:
            self._note_sleep(delay)
            return await sleep_async(delay, *arguments, **options)

        time.sleep, asyncio.sleep = note_and_sleep, note_and_sleep_async

    def _note_sleep(self, seconds: Any) -> None:
        """A dependency or another thread may poll, and so sleep for as long as it takes."""
        is_ours = package_of(sys._getframe(2)) in self._packages
        if is_ours and threading.get_ident() == self._thread and isinstance(seconds, (int, float)):
            self.slept += max(0, seconds)

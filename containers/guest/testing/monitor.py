"""Watches one process of a test run: which test it is in, what it loads, and what it covers."""

from __future__ import annotations

import atexit
import importlib
import json
import os
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Protocol

from .journal import Journal
from .loads import LoadWatcher
from .waking import let_parent_wake_this_process, wake_terminated_children

if TYPE_CHECKING:
    from .measure import Meter
    from .plan import RunPlan

CURRENT_TEST = "_PATCHGATE_TEST"
"""The variable through which a subprocess learns which test started it."""
OUTSIDE_TESTS = ""
SLOW_SECONDS = 0.25


class Observer(Protocol):
    """What the `start` of a plan's observer module returns."""

    def enter(self, test_id: str, /) -> None: ...

    def leave(self) -> None: ...

    def finish(self) -> Any:
        """Return JSON for the host."""


class Monitor:
    """A process has one, which starts before any code of the project."""

    _instance: ClassVar[Monitor | None] = None

    @classmethod
    def start(cls, folder: str) -> Monitor:
        cls._instance = cls(folder)
        return cls._instance

    @classmethod
    def is_started(cls) -> bool:
        return cls._instance is not None

    @classmethod
    def current(cls) -> Monitor:
        if cls._instance is None:
            raise RuntimeError("This process was not started as part of a test run.")
        return cls._instance

    def __init__(self, folder: str) -> None:
        with open(f"{folder}/plan.json", encoding="utf-8") as file:
            self.plan: RunPlan = json.load(file)
        self.journal = Journal(folder)
        self._test = OUTSIDE_TESTS
        self._finished = False
        self._began_at = 0.0
        self._observer = self._start_observer()
        self._meter = self._start_meter()
        sys.meta_path.insert(0, LoadWatcher(self.plan["modules"], self.plan["time"], self.journal))
        self._finish_on_exit()
        inherited = self._find_parent_test()
        if inherited:
            self._finish_on_sigterm()
            self._enter(inherited)

    @property
    def is_in_a_test(self) -> bool:
        return self._test != OUTSIDE_TESTS

    @property
    def driver(self) -> Any:
        """The observer, if it is one that runs the collected tests itself."""
        return self._observer if hasattr(self._observer, "run_under_pytest") else None

    def attribute_import(self, test_file: str) -> None:
        """Credit what runs now to this file, so that it does not count if its import fails."""
        if self._meter:
            self._meter.attribute_to(test_file)

    def begin(self, test_id: str) -> None:
        self._began_at = os.times().elapsed
        self.journal.write("started", test=test_id, pid=os.getpid())
        self._enter(test_id)

    def _enter(self, test_id: str) -> None:
        self._test = os.environ[CURRENT_TEST] = test_id
        if self._meter:
            self._meter.attribute_to(test_id)
        if self._observer:
            self._observer.enter(test_id)

    def leave(self) -> None:
        # The test may have left the clock frozen, so this reads one that no library replaces.
        if self._began_at and (seconds := os.times().elapsed - self._began_at) > SLOW_SECONDS:
            self.journal.write("slow", test=self._test, seconds=round(seconds, 1))
        if self._observer:
            self._observer.leave()
        self._test = os.environ[CURRENT_TEST] = OUTSIDE_TESTS

    def finish(self) -> None:
        if self._finished:
            return
        self._finished = True
        if self._test:
            self.leave()
        if self._observer:
            self.journal.write("observed", value=self._observer.finish())
        if self._meter:
            self.journal.write("covered", files=self._meter.finish())

    def _start_observer(self) -> Observer | None:
        wanted = self.plan["observer"]
        if not wanted:
            return None
        module = importlib.import_module(f"..{wanted['module']}", __package__)
        return module.start(wanted["options"])

    def _start_meter(self) -> Meter | None:
        if not self.plan["measure"]:
            return None
        from .measure import Meter  # It imports coverage, which is slow.

        return Meter(self.plan["root"], self.plan["measure"], self.plan["branches"])

    def _find_parent_test(self) -> str:
        """Return the test that started this process, if one did."""
        if CURRENT_TEST in os.environ:
            return os.environ[CURRENT_TEST]
        # The test gave this process an environment of its own.
        begun = [event for event in self.journal if event["event"] == "started"]
        begun = [event for event in begun if event["pid"] == os.getppid()] or begun
        return begun[-1]["test"] if begun else OUTSIDE_TESTS

    def _finish_on_exit(self) -> None:
        exit_at_once = os._exit

        def finish_and_exit(status: int) -> NoReturn:
            try:
                self.finish()
            finally:
                exit_at_once(status)

        atexit.register(self.finish)
        if self._meter or self._observer:
            # The children of multiprocessing leave this way, which skips atexit.
            os._exit = finish_and_exit
            os.execv, os.execve = map(self._write_results_before, (os.execv, os.execve))
            os.register_at_fork(after_in_child=self._after_fork)
            wake_terminated_children()

    def _write_results_before(self, replace_process: Callable[..., Any]) -> Any:
        """A process that replaces itself skips atexit too. If that fails, it goes on measuring."""

        def write_and_replace(path: Any, *arguments: Any) -> Any:
            if self._meter and os.path.isfile(path):
                self.journal.write("covered", files=self._meter.finish())
            return replace_process(path, *arguments)

        return write_and_replace

    def _after_fork(self) -> None:
        self._observer = None  # It holds the parent's records, which must not count twice.
        self._finish_on_sigterm()

    def _finish_on_sigterm(self) -> None:
        """Write the results on SIGTERM too, which is how tests usually stop pools and servers."""

        def finish_and_die(number: int, _frame: object) -> None:
            if self._finished:
                return  # The process is already writing its results.
            try:
                self.finish()
            finally:
                signal.signal(number, signal.SIG_DFL)
                os.kill(os.getpid(), number)

        if (self._meter or self._observer) and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, finish_and_die)
            let_parent_wake_this_process()

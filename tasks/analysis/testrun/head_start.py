"""Runs the candidate's tests on a spare core, while a check waits for the base's whole suite.

A failure or a hang in such a run counts like any other, and the suite gate's reruns decide whose
fault it is. To run the suite again instead would give a patch that adds a race a second chance.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from patchgate.tasks.analysis.testrun.result import TestRun
from patchgate.tasks.context.gate_context import GateContext, SpareSide

DELAY_SECONDS = 3
"""A suite that ends sooner is not worth another sandbox."""


class HeadStart:
    def __init__(self, side: SpareSide | None) -> None:
        self._side = side
        self._thread: threading.Timer | None = None
        self._run: TestRun | None = None
        self._has_started = False

    @contextmanager
    def run_meanwhile(self, run: Callable[[SpareSide], TestRun]) -> Iterator[None]:
        """Start the run in the background, if the body of the `with` lasts long enough."""
        if self._side is None or self._thread:
            yield
            return
        self._thread = threading.Timer(DELAY_SECONDS, self._try_to_run, [run, self._side])
        self._thread.daemon = True
        self._thread.start()
        try:
            yield
        finally:
            self._thread.cancel()

    def call_off(self) -> bool:
        """End the run and forget it. Return whether there was one."""
        if self._thread:
            self._thread.cancel()
        side, self._side = self._side, None
        if side:
            side.close()
        return bool(side) and self._has_started

    def collect(self, base: TestRun, max_seconds: float) -> TestRun | None:
        """Return the run, if it can stand in for one that is made now with `max_seconds`."""
        try:
            return self._wait_for_run(base, max_seconds)
        finally:
            self.call_off()

    def _wait_for_run(self, base: TestRun, max_seconds: float) -> TestRun | None:
        if not (self._side and self._thread):
            return None
        self._thread.join(max_seconds)
        if self._thread.is_alive():
            return TestRun(runner=base.runner, timed_out=True)
        run = self._run
        # The kernel kills a process when two suites together need more memory than there is.
        if run is None or run.tolerated != base.tolerated or run.exit == -signal.SIGKILL:
            return None
        return None if run.seconds > max_seconds and run.went_as_well_as(base) else run

    def _try_to_run(self, run: Callable[[SpareSide], TestRun], side: SpareSide) -> None:
        self._has_started = True
        # Whatever is in the way is met again by the run in its turn, which reports it.
        with suppress(Exception):
            self._run = run(side)


def get_head_start(context: GateContext) -> HeadStart:
    return context.once("head start", lambda: HeadStart(context.spare))

"""Runs the candidate's tests on a spare core, while a check waits for the base's whole suite.

Such a run can only spare the later one. If anything in it goes wrong, the suite runs again in its
turn, so that no patch is blamed for what two suites at once did to each other's timing.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from patchgate.tasks.analysis.testrun.result import TestRun
from patchgate.tasks.context.gate_context import GateContext, SpareSide

DELAY_SECONDS = 3
"""A suite that ends sooner is not worth another sandbox."""
SECONDS_TO_START = 10


class HeadStart:
    def __init__(self, side: SpareSide | None) -> None:
        self._side = side
        self._thread: threading.Timer | None = None
        self._run: TestRun | None = None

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

    def collect(self, base: TestRun, max_seconds: float) -> TestRun | None:
        """Return the run, if it can stand in for one that is made now with `max_seconds`."""
        if not (self._side and self._thread):
            return None
        self._thread.join(base.seconds + SECONDS_TO_START)
        run = self._run
        self._side.close()
        if run is None or run.seconds > max_seconds or run.tolerated != base.tolerated:
            return None
        return run if run.went_as_well_as(base) else None

    def _try_to_run(self, run: Callable[[SpareSide], TestRun], side: SpareSide) -> None:
        # Whatever is in the way is met again by the run in its turn, which reports it.
        with suppress(Exception):
            self._run = run(side)


def get_head_start(context: GateContext) -> HeadStart:
    return context.once("head start", lambda: HeadStart(context.spare))

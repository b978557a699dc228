"""Numbers the runs of pytest or unittest that a custom command starts. Each is a session."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from .monitor import Monitor

CURRENT_SESSION = "_PATCHGATE_SESSION"


def is_nested(monitor: Monitor) -> bool:
    """Whether the tests themselves started this runner. It is then their subject, not ours."""
    return monitor.is_in_a_test or CURRENT_SESSION in os.environ


@contextmanager
def open_session(monitor: Monitor) -> Iterator[None]:
    monitor.journal.write("session", pid=os.getpid())
    # Reading our position back keeps the numbers apart when sessions start at the same time.
    owners = [event["pid"] for event in monitor.journal if event["event"] == "session"]
    number = max(place for place, pid in enumerate(owners) if pid == os.getpid())
    os.environ[CURRENT_SESSION] = str(number)
    try:
        yield
    finally:
        os.environ.pop(CURRENT_SESSION, None)


def wants_canary(monitor: Monitor) -> bool:
    return int(os.environ.get(CURRENT_SESSION, -1)) in monitor.plan.get("canary_sessions", ())

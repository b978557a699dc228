"""Numbers the runs of pytest or unittest that a custom command starts. Each is a session."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from .probes import Probes

CURRENT_SESSION = "_PATCHGATE_SESSION"


def is_nested(probes: Probes) -> bool:
    """A runner that the tests themselves start is their subject, and must be left alone."""
    return probes.is_in_a_test or CURRENT_SESSION in os.environ


@contextmanager
def open_session(probes: Probes) -> Iterator[None]:
    probes.journal.write("session", pid=os.getpid())
    # Reading the place back keeps the numbers apart when sessions start at the same time.
    owners = [event["pid"] for event in probes.journal if event["event"] == "session"]
    number = max(place for place, pid in enumerate(owners) if pid == os.getpid())
    os.environ[CURRENT_SESSION] = str(number)
    try:
        yield
    finally:
        os.environ.pop(CURRENT_SESSION, None)


def wants_canary(probes: Probes) -> bool:
    return int(os.environ.get(CURRENT_SESSION, -1)) in probes.plan["canary_sessions"]

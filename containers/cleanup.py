"""Knows every guest that this process started, so that Ctrl-C can end them all."""

import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .sandbox import Guest

START_SECONDS = 20

_changed = threading.Condition()
_guests: set[Guest] = set()
_starts: set[object] = set()


@contextmanager
def starting() -> Iterator[None]:
    """Covers the moment in which a sandbox exists but its guest is not registered yet."""
    start = object()
    with _changed:
        _starts.add(start)
    try:
        yield
    finally:
        with _changed:
            _starts.remove(start)
            _changed.notify_all()


def register(guest: Guest) -> None:
    with _changed:
        _guests.add(guest)


def forget(guest: Guest) -> None:
    with _changed:
        _guests.discard(guest)


@atexit.register
def close_all() -> None:
    with _changed:
        _changed.wait_for(lambda: not _starts, START_SECONDS)
        guests = list(_guests)
    for guest in guests:
        guest.close()

"""Ctrl-C, SIGTERM and a closed terminal end a command without leaving anything running."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from patchgate.core.interrupt import interrupted

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE_SECONDS = 15


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Turn the first signal into a KeyboardInterrupt, and exit once the command has unwound.

    The sandboxes are closed at once, which wakes the threads that wait for them. If unwinding
    takes longer than GRACE_SECONDS, the process exits anyway.
    """
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        if received:
            return  # A second Ctrl-C must not cut the cleaning short.
        received.append(number)
        interrupted.set()
        threading.Thread(target=_close_sandboxes, daemon=True).start()
        deadline = threading.Timer(GRACE_SECONDS, _leave, [number])
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    heeded = [number for number in SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    finally:
        if received:
            _leave(received[0])
        for number, handler in previous.items():
            signal.signal(number, handler)


def _close_sandboxes() -> None:
    from patchgate.containers.cleanup import close_all

    close_all()


def _leave(number: int) -> NoReturn:
    """Exit without joining threads, which may be waiting on a service that is gone."""
    try:
        _close_sandboxes()
        print("Stopped. No verdict was given.", file=sys.stderr, flush=True)
    finally:
        os._exit(128 + number)

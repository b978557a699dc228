"""A lock among machines: an object that its holder keeps rewriting.

A waiter goes by its own clock, so the machines' need not agree.
"""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from patchgate.core.errors import Outage
from patchgate.core.interrupt import stop_if_interrupted

BEAT_SECONDS = 5.0
DEAD_SECONDS = 30.0
POLL_SECONDS = 0.25


class Slots(Protocol):
    def read(self, key: str) -> bytes | None: ...

    def create(self, key: str, data: bytes) -> bool: ...

    def replace(self, key: str, data: bytes) -> None: ...

    def delete(self, key: str) -> None: ...


@contextmanager
def leased(slots: Slots, key: str) -> Iterator[None]:
    _acquire(slots, key)
    done = threading.Event()

    def beat() -> None:
        while not done.wait(BEAT_SECONDS):
            with suppress(Outage, KeyboardInterrupt):
                slots.replace(key, secrets.token_bytes(8))

    (heart := threading.Thread(target=beat, name="lease", daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        heart.join()
        with suppress(Outage):  # Then it is taken over as a dead holder's.
            slots.delete(key)


def _acquire(slots: Slots, key: str) -> None:
    seen, silent_polls = None, 0
    while not slots.create(key, secrets.token_bytes(8)):
        while (now := slots.read(key)) is not None:
            stop_if_interrupted()
            # Polls and not seconds, since during an outage the holder could not renew it either.
            seen, silent_polls = now, silent_polls + 1 if now == seen else 0
            if silent_polls * POLL_SECONDS > DEAD_SECONDS:
                slots.delete(key)
            time.sleep(POLL_SECONDS)

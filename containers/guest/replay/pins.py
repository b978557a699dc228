"""Fixes the clock, random numbers and UUIDs.

A witness's script may carry this file, so it needs nothing beyond the standard library.
"""

from __future__ import annotations

import ctypes
import datetime
import functools
import gc
import os
import random
import selectors
import threading
import time
from typing import Any

START = 1_718_454_896.0
THREAD_PATIENCE = 0.5


class Pins:
    """Time stands still during a call, so reading it once more or once less changes nothing."""

    def __init__(self) -> None:
        self._were_read = False
        self._now = START
        self._step = 0
        self._draws = 0
        self.slept = 0.0
        self._pin_clock()
        self._pin_waiting()
        os.urandom = random._urandom = self._bytes  # pyright: ignore[reportAttributeAccessIssue]

    @property
    def now(self) -> float:
        self._were_read = True
        return self._now

    def were_used(self) -> bool:
        """Whether this step depended on the clock or on chance. Ask once, at its end."""
        return self._were_read or random.random() != _first_draw(self._step)

    def step(self, number: int) -> None:
        self._were_read, self._step = False, number
        self._now = START if number == 0 else self._now + 1
        self._draws = number << 32
        self.slept = 0.0
        random.seed(number)

    def _bytes(self, size: int) -> bytes:
        self._draws += 1
        self._were_read = True
        return random.Random(self._draws).randbytes(size)

    def _sleep(self, seconds: float) -> None:
        if not seconds >= 0:
            raise ValueError("sleep length must be non-negative")
        self._now = self.now + seconds
        self.slept += seconds

    def _pin_clock(self) -> None:
        for name in ("time", "monotonic", "perf_counter"):
            setattr(time, name, lambda: self.now)
            setattr(time, f"{name}_ns", lambda: int(self.now * 1e9))
        for name in ("gmtime", "localtime", "ctime"):
            real = getattr(time, name)
            setattr(time, name, lambda at=None, real=real: real(self.now if at is None else at))
        strftime = time.strftime
        time.strftime = lambda form, at=None: strftime(form, at or time.localtime())
        time.sleep = self._sleep
        utc = datetime.timezone.utc
        _set(datetime.date, "today", lambda cls: cls.fromtimestamp(self.now))
        _set(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(self.now, tz))
        _set(
            datetime.datetime,
            "utcnow",
            lambda cls: cls.fromtimestamp(self.now, utc).replace(tzinfo=None),
        )

    def _pin_waiting(self) -> None:
        """The clock moves only by sleeping, so an event loop must sleep its way to a timer."""
        really = selectors.DefaultSelector.select

        def select(selector: Any, timeout: float | None = None) -> Any:
            if not timeout:
                return really(selector, timeout)
            ready = really(selector, min(timeout, THREAD_PATIENCE) * (threading.active_count() > 1))
            if not ready:
                self._sleep(max(0, timeout) + 1e-6)
            return ready

        selectors.DefaultSelector.select = select  # pyright: ignore[reportAttributeAccessIssue]


@functools.cache
def _first_draw(seed: int) -> float:
    return random.Random(seed).random()


def _set(builtin: type, name: str, function: Any) -> None:
    # A subclass would not do: `type(value) is datetime` and C extensions would notice it.
    gc.get_referents(builtin.__dict__)[0][name] = classmethod(function)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(builtin))

"""Fixes the clock, random numbers and UUIDs, so that both sides run under the same conditions.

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

# The fixed clock starts on 15 June 2024, at 12:34:56 UTC.
START = 1_718_454_896.0
# How long an event loop really waits for another thread, before its timer is taken to have fired.
MAX_SECONDS_FOR_THREADS = 0.5


class FixedConditions:
    """Time stands still during a call, so reading it once more or once less changes nothing.

    The clock moves by a second between calls, and by whatever a call sleeps. Sleeping takes no
    real time. Making an instance changes the whole process, and cannot be undone.
    """

    def __init__(self) -> None:
        self._were_read = False
        self._now = START
        self._step = 0
        self._draws = 0
        self.slept = 0.0
        self._fix_clock()
        self._fix_event_loops()
        # UUIDs and the `secrets` module draw from these.
        os.urandom = random._urandom = self._draw_bytes  # pyright: ignore[reportAttributeAccessIssue]

    @property
    def now(self) -> float:
        self._were_read = True
        return self._now

    def start_step(self, number: int) -> None:
        """Give a call the same conditions on both sides, whatever the earlier calls drew."""
        self._were_read, self._step = False, number
        self._now = START if number == 0 else self._now + 1
        self._draws = number << 32
        self.slept = 0.0
        random.seed(number)

    def were_used(self) -> bool:
        """Tell whether this step depended on the clock or on chance. Ask once, at its end."""
        # If the next random number is still the seed's first, then the step drew none.
        return self._were_read or random.random() != _first_draw(self._step)

    def _draw_bytes(self, size: int) -> bytes:
        self._draws += 1
        self._were_read = True
        return random.Random(self._draws).randbytes(size)

    def _sleep(self, seconds: float) -> None:
        if not seconds >= 0:
            raise ValueError("sleep length must be non-negative")
        self._now = self.now + seconds
        self.slept += seconds

    def _fix_clock(self) -> None:
        for name in ("time", "monotonic", "perf_counter"):
            setattr(time, name, lambda: self.now)
            setattr(time, f"{name}_ns", lambda: int(self.now * 1e9))
        for name in ("gmtime", "localtime", "ctime"):
            real = getattr(time, name)
            setattr(time, name, lambda at=None, real=real: real(self.now if at is None else at))
        strftime = time.strftime
        time.strftime = lambda form, at=None: strftime(form, at or time.localtime())
        time.sleep = self._sleep

        # These read the system's clock from C, and so do not go through `time.time`.
        def today(cls: Any) -> Any:
            return cls.fromtimestamp(self.now)

        def now(cls: Any, tz: datetime.tzinfo | None = None) -> Any:
            return cls.fromtimestamp(self.now, tz)

        def utcnow(cls: Any) -> Any:
            return cls.fromtimestamp(self.now, datetime.timezone.utc).replace(tzinfo=None)

        _replace_builtin_classmethod(datetime.date, "today", today)
        _replace_builtin_classmethod(datetime.datetime, "now", now)
        _replace_builtin_classmethod(datetime.datetime, "utcnow", utcnow)

    def _fix_event_loops(self) -> None:
        """The clock moves only by sleeping, so an event loop must sleep its way to a timer."""
        real_select = selectors.DefaultSelector.select

        def select(selector: Any, timeout: float | None = None) -> Any:
            if not timeout:
                return real_select(selector, timeout)
            # Only another thread could make something ready, so only then is waiting of any use.
            has_other_threads = threading.active_count() > 1
            real_wait = min(timeout, MAX_SECONDS_FOR_THREADS) if has_other_threads else 0
            ready = real_select(selector, real_wait)
            if not ready:
                # A little more than the timeout, or rounding could leave the timer not yet due.
                self._sleep(max(0, timeout) + 1e-6)
            return ready

        selectors.DefaultSelector.select = select  # pyright: ignore[reportAttributeAccessIssue]


@functools.cache
def _first_draw(seed: int) -> float:
    return random.Random(seed).random()


def _replace_builtin_classmethod(builtin: type, name: str, function: Any) -> None:
    """Replace a method of a class that is written in C, and that therefore refuses `setattr`.

    The usual way is to put a subclass in the module. That would not do here, because
    `type(value) is datetime` and C extensions would notice it. A library such as time-machine
    would not do either, because a witness's script can use only the standard library.
    """
    # `__dict__` is a read-only view. The garbage collector knows the real dict behind it.
    [namespace] = gc.get_referents(builtin.__dict__)
    namespace[name] = classmethod(function)
    # CPython caches method lookups. This call into its C API makes it forget those of the class.
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(builtin))

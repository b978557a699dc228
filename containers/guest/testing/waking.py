"""Makes sure that a child of multiprocessing notices that it has been terminated.

The monitor handles SIGTERM in Python, in order to write its results first. If that signal comes
just as the child starts to wait for a lock, the handler does not run, and the parent would wait for
the child for ever. So the parent sends a second, harmless signal, which ends the child's wait.
"""

from __future__ import annotations

import os
import signal
from typing import Any

from ..hooks import ImportHooks, wrap

SECONDS_BETWEEN_SIGNALS = 0.5


def let_parent_wake_this_process() -> None:
    """Only a signal that has a handler interrupts a wait. By default, SIGURG is ignored."""
    if signal.getsignal(signal.SIGURG) == signal.SIG_DFL:
        signal.signal(signal.SIGURG, lambda *_: None)


def wake_terminated_children() -> None:
    ImportHooks().add("multiprocessing.popen_fork", _wrap_children)


def _wrap_children(module: Any) -> None:
    def terminate(original: Any, child: Any) -> None:
        child.was_terminated = True
        original(child)

    def wait(original: Any, child: Any, timeout: float | None = None) -> int | None:
        if timeout is None and getattr(child, "was_terminated", False):
            # A timed wait lasts as long as the child's own children do, so `poll` has the say.
            original(child, SECONDS_BETWEEN_SIGNALS)
            while child.poll() is None and _wake(child.pid):
                original(child, SECONDS_BETWEEN_SIGNALS)
        return original(child, timeout)

    wrap(module.Popen, "terminate", terminate)
    wrap(module.Popen, "wait", wait)


def _wake(pid: int) -> bool:
    """Return False for a child that someone else has collected, and which so has no status."""
    try:
        os.kill(pid, signal.SIGURG)
    except OSError:
        return False
    return True

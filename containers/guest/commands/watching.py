"""Reads one process's stdout within bounds of time and size."""

from __future__ import annotations

import os
import select
import time
from _signal import SIGKILL  # pyright: ignore[reportMissingImports]

# These statuses lie beyond any real one. A signal is given as its negative.
HUNG, FLOODED, LOST = 1000, 1001, 1002
POLL_MS = 50


def watch(pid: int, reader: int, seconds: float, max_bytes: int) -> tuple[int, bytes]:
    """Return the status and the output once the program ends.

    It does not wait for the pipe to close, since something that the program started may hold it.
    """
    deadline = time.monotonic() + seconds
    events = select.poll()
    events.register(reader, select.POLLIN)
    ending = _open_exit_descriptor(pid)
    if ending is not None:
        events.register(ending, select.POLLIN)
    output, status, pause = bytearray(), None, POLL_MS
    while True:
        if reader in dict(events.poll(pause if status is None else 0)):
            if chunk := os.read(reader, 1 << 16):
                output += chunk
            else:
                events.unregister(reader)
                pause = 1 if ending is None else pause
        elif status is not None:
            break
        elif (ended := os.waitpid(pid, os.WNOHANG))[0]:
            status = os.waitstatus_to_exitcode(ended[1])
            _end_group(pid)
        flooded = len(output) > max_bytes
        if flooded or time.monotonic() > deadline:
            if status is None:
                _end_group(pid)
                os.kill(pid, SIGKILL)
                os.waitpid(pid, 0)
            status = FLOODED if flooded else HUNG
            break
    if ending is not None:
        os.close(ending)
    return status, bytes(output)


def _open_exit_descriptor(pid: int) -> int | None:
    """Return a descriptor that becomes readable when the process ends, if the system has those."""
    try:
        return os.pidfd_open(pid)
    except (AttributeError, OSError):
        return None


def _end_group(pid: int) -> None:
    try:
        os.killpg(pid, SIGKILL)
    except OSError:
        return

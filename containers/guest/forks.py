"""Runs work in a fork of the warm worker, so that no call can spoil the next batch."""

from __future__ import annotations

import contextlib
import json
import os
import resource
import select
import signal
from collections.abc import Callable, Iterable
from typing import Any

EXTRA_MEMORY = 512 << 20
MAX_FILE_BYTES = 16 << 20
MAX_RESULT_BYTES = 24 << 20
# Far above the descriptors that a mutated integer argument is likely to name.
HIGH_DESCRIPTOR = 733


def in_fork(
    work: Callable[[], Iterable[Any]], patience: float, enough_bytes: int = MAX_RESULT_BYTES
) -> tuple[list[str], int | None]:
    """Return the JSON of each item that `work` yielded, and the fork's exit status.

    The work ends with the item that passes `enough_bytes`.
    The status is None if the fork was killed for staying silent for `patience` seconds.
    """
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        _serve(work, writer)
    os.close(writer)
    data = bytearray()
    silent = False
    while len(data) < MAX_RESULT_BYTES:
        silent = not select.select([reader], [], [], patience)[0]
        chunk = b"" if silent else os.read(reader, 1 << 20)
        if not chunk:
            break
        data += chunk
        if (end := data.find(b"\n", max(enough_bytes, len(data) - len(chunk)))) >= 0:
            del data[end + 1 :]
            break
    os.close(reader)
    with contextlib.suppress(ProcessLookupError):
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return data.decode("ascii", "replace").split("\n")[:-1], None if silent else status


def _serve(work: Callable[[], Iterable[Any]], writer: int) -> None:
    end_process = os._exit  # The work may replace it.
    try:
        os.dup2(writer, HIGH_DESCRIPTOR)
        os.close(writer)
        limit_resources(EXTRA_MEMORY)
        with open(HIGH_DESCRIPTOR, "wb", closefd=False) as pipe:
            for item in work():
                pipe.write(json.dumps(item, separators=(",", ":")).encode() + b"\n")
                pipe.flush()
    finally:
        end_process(0)


def limit_resources(extra_memory: int) -> None:
    memory = _memory_in_use() + extra_memory
    for which, value in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_FSIZE, MAX_FILE_BYTES)):
        # It fails where the sandbox's own limit is already lower.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(which, (value, value))


def _memory_in_use() -> int:
    try:
        with open("/proc/self/statm") as statm:
            return int(statm.read().split()[0]) * resource.getpagesize()
    except OSError:
        return 4 << 30

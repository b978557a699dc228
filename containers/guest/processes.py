"""Runs a child within bounds, and leaves nothing of it behind."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from typing import IO

from ..protocol.values import ProcessResult
from . import kernel

OUTPUT_BYTES = 32_000
POLL_SECONDS = 0.02


def run(
    argv: Sequence[str | os.PathLike[str]],
    *,
    env: Mapping[str, str],
    cwd: str | os.PathLike[str],
    timeout: float,
    stdin: IO[bytes] | None = None,
    output_bytes: int = OUTPUT_BYTES,
) -> ProcessResult:
    """Run a command to its end or its timeout, and then kill every process that it started."""
    kernel.adopt_orphans()
    earlier = kernel.descendants()
    try:
        child = subprocess.Popen(
            argv,
            env=env,
            cwd=cwd,
            stdin=stdin or subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        return {"exit": 127, "timed_out": False, "output": str(error)}
    with child:
        try:
            output = _read_until_exit(child, time.monotonic() + timeout, output_bytes)
            status = child.returncode
        finally:
            with contextlib.suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
            child.kill()
            child.wait()
            kernel.end_descendants(spare=earlier)
    return {"exit": status, "timed_out": status is None, "output": output.decode(errors="replace")}


def _read_until_exit(child: subprocess.Popen[bytes], deadline: float, max_bytes: int) -> bytes:
    """Wait for the child, and return the end of its output.

    Waiting for the pipe to close would not do, since something that the child started may hold it
    for ever.
    """
    assert child.stdout is not None
    pipe = child.stdout.fileno()
    tail = b""
    while time.monotonic() < deadline:
        ended = child.poll() is not None
        if select.select([pipe], [], [], 0 if ended else POLL_SECONDS)[0]:
            chunk = os.read(pipe, 1 << 20)
            tail = (tail + chunk)[-max_bytes:]
            if not chunk and not ended:
                time.sleep(0.001)
        if ended:
            break
    return tail

"""Child processes, with a time limit."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Words = Sequence[str | Path]
GRACE_SECONDS = 10
_running: set[subprocess.Popen[bytes]] = set()


class BenchmarkError(Exception):
    """A measurement cannot be made."""


@dataclass(frozen=True)
class Finished:
    exit: int | None
    """None when the time limit ended it."""
    output: str
    seconds: float
    peak_mb: float
    """Of the process itself, without its children. Zero where there is no /proc."""

    @property
    def summary(self) -> str:
        if self.exit is None:
            return f"no result in {self.seconds:.0f} s"
        return f"exit {self.exit}: {self.output.strip()[-400:]}"


def run(
    words: Words, cwd: Path | None = None, env: Mapping[str, str] | None = None, limit: float = 600
) -> Finished:
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            words,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        _running.add(process)
        code, peak = None, 0.0
        try:
            while code is None and time.perf_counter() - started < limit:
                peak = max(peak, _peak_mb(process.pid))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    code = process.wait(0.05)
        finally:
            seconds = time.perf_counter() - started
            _stop(process)
        output.seek(0)
        return Finished(code, output.read().decode(errors="replace"), seconds, peak)


def require(words: Words, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> None:
    finished = run(words, cwd, env)
    if finished.exit != 0:
        raise BenchmarkError(f"`{' '.join(map(str, words))}` gave {finished.summary}")


def stop_all() -> None:
    for process in [*_running]:
        _stop(process)


def _peak_mb(pid: int) -> float:
    # getrusage would give the largest of the process and its descendants.
    with contextlib.suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) / 1024
    return 0


def _stop(process: subprocess.Popen[bytes]) -> None:
    # An interrupt comes first, so that patchgate removes its containers.
    for how in (signal.SIGINT, signal.SIGKILL):
        if process.poll() is None:
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, how)
                process.wait(GRACE_SECONDS)
    _running.discard(process)

"""A child process as the wire to a guest."""

import contextlib
import os
import select
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from patchgate.containers.bundle import BOOT_VARIABLES
from patchgate.containers.guest.files import remove

GRACE_SECONDS = 5


class ProcessWire:
    def __init__(
        self, argv: Sequence[str], descriptors: Sequence[int] = (), folder: Path | None = None
    ) -> None:
        """`folder` is removed when the process has ended."""
        self._folder = folder
        self._process = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=BOOT_VARIABLES,
            cwd="/",
            pass_fds=descriptors,
            start_new_session=True,
            bufsize=0,
        )
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._pipes = self._process.stdin, self._process.stdout, self._process.stderr
        self._stdin, self._stdout, self._stderr = (pipe.fileno() for pipe in self._pipes)
        os.set_blocking(self._stdin, False)

    def send(self, data: memoryview, seconds: float) -> int:
        _wait(self._stdin, select.POLLOUT, seconds)
        return os.write(self._stdin, data)

    def receive(self, seconds: float) -> bytes:
        _wait(self._stdout, select.POLLIN, seconds)
        return os.read(self._stdout, 1 << 16)

    def read_stderr_tail(self) -> str:
        with contextlib.suppress(TimeoutError):
            _wait(self._stderr, select.POLLIN, 1)
            return os.read(self._stderr, 1 << 16)[-1000:].decode(errors="replace").strip()
        return ""

    def check_engine(self) -> None:
        """A child process has no engine that could fail."""

    def end(self) -> None:
        # Hanging up makes the supervisor end everything. The descriptor's number stays taken,
        # because another thread may be about to write to it.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), self._stdin, inheritable=False)
        try:
            self._process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        if self._folder:
            with contextlib.suppress(OSError):
                remove(self._folder)

    def release(self) -> None:
        for pipe in self._pipes:
            pipe.close()


def _wait(descriptor: int, event: int, seconds: float) -> None:
    watch = select.poll()
    watch.register(descriptor, event)
    if not watch.poll(seconds * 1000):
        raise TimeoutError

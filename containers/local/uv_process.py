"""Runs uv on the host."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from uv import find_uv_bin

from patchgate.containers import cleanup
from patchgate.containers.environment.index import index_access
from patchgate.containers.environment.uv import UV_SECONDS, UvResult

INHERITED_VARIABLES = ("PATH", "HOME", "XDG_CACHE_HOME", "UV_CACHE_DIR", "TMPDIR", "LANG")

_finding = threading.Lock()


def uv_program() -> str:
    # Before Python 3.12, a second thread can see sysconfig's variables half filled.
    with _finding:
        return find_uv_bin()


def run_uv(arguments: Sequence[str], files: Mapping[str, str]) -> UvResult:
    """Run uv in an empty folder, where it finds no project whose settings or code it might use."""
    access = index_access()
    env = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
    with tempfile.TemporaryDirectory(prefix="patchgate-uv-") as folder:
        for name, text in {**access.files, **files}.items():
            Path(folder, name).write_text(text, "utf-8")
        with cleanup.starting():
            run = _UvProcess(
                [uv_program(), *arguments], {**env, **access.variables_in(folder)}, folder
            )
        with closing(run):
            return run.wait()


class _UvProcess:
    """A run of uv and the builds that it starts, which Ctrl-C must end like any guest."""

    def __init__(self, argv: list[str], env: dict[str, str], folder: str) -> None:
        self._process = subprocess.Popen(
            argv,
            env=env,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            umask=0o022,
            start_new_session=True,
        )
        cleanup.register(self)

    def wait(self) -> UvResult:
        try:
            output, _ = self._process.communicate(timeout=UV_SECONDS)
        except subprocess.TimeoutExpired:
            return UvResult(False, "uv timed out.")
        if self._process.returncode == -signal.SIGKILL:
            raise cleanup.closed_error()
        return UvResult(self._process.returncode == 0, output)

    def close(self) -> None:
        if self._process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        cleanup.forget(self)

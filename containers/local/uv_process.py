"""Runs uv on the host."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..index import index_access
from ..uv import UV_SECONDS, Outcome

PASSED_ON = ("PATH", "HOME", "XDG_CACHE_HOME", "UV_CACHE_DIR", "TMPDIR", "LANG")


def uv_program() -> str:
    from uv import find_uv_bin

    return find_uv_bin()


def run_uv(arguments: Sequence[str], files: Mapping[str, str]) -> Outcome:
    """In an empty folder, so that uv finds no project whose settings or code it might use."""
    access = index_access()
    env = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    with tempfile.TemporaryDirectory(prefix="patchgate-uv-") as folder:
        for name, text in {**access.files, **files}.items():
            Path(folder, name).write_text(text, "utf-8")
        try:
            done = subprocess.run(
                [uv_program(), *arguments],
                env={**env, **access.variables_in(folder)},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=UV_SECONDS,
                umask=0o022,
            )
        except subprocess.TimeoutExpired:
            return Outcome(False, "uv timed out.")
    return Outcome(done.returncode == 0, done.stderr if done.returncode else done.stdout)

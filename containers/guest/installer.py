"""Operations of the one guest that has a network. It never sees the project."""

from __future__ import annotations

import platform
from typing import Any

from . import processes, workspace


def describe() -> dict[str, str]:
    libc = platform.libc_ver()[0]
    return {"python": platform.python_version(), "machine": platform.machine(), "libc": libc}


def run(
    argv: list[str], files: dict[str, str], variables: dict[str, str], seconds: float
) -> dict[str, Any]:
    """Runs a command in the temporary folder, with these files beside it."""
    folder = workspace.root() / "tmp"
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    env = {**workspace.environment(), **variables}
    # The workspace's own interpreter would not outlast this guest.
    env["PATH"] = env["PATH"].partition(":")[2]
    del env["VIRTUAL_ENV"]
    return processes.run(argv, env=env, cwd=folder, timeout=seconds)

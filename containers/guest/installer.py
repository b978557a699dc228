"""Answers the requests to the one guest that has a network. It never sees the project."""

from __future__ import annotations

import platform

from ..protocol.installer import Platform, RunInstaller
from ..protocol.values import ProcessResult
from . import processes, workspace


def describe_platform() -> Platform:
    libc, _version = platform.libc_ver()
    return {"python": platform.python_version(), "machine": platform.machine(), "libc": libc}


def run_installer(request: RunInstaller) -> ProcessResult:
    folder = workspace.root() / "tmp"
    for name, text in request.files.items():
        (folder / name).write_text(text, "utf-8")
    env = {**workspace.environment(), **request.variables}
    # The installer must use the image's Python. The workspace's would not outlast this guest.
    env["PATH"] = env["PATH"].partition(":")[2]
    del env["VIRTUAL_ENV"]
    return processes.run(request.argv, env=env, cwd=folder, timeout=request.seconds)

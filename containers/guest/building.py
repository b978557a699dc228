"""Builds the project offline, and collects what that made so that other guests can reuse it."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Any

from . import files, install, processes, wheels, workspace
from .mirror import Content

PORTABLE_BYTES = 16 << 20
VERSION_VARIABLES = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
    "PBR_VERSION",
)


class Failed(Exception):
    """Holds the end of the failing step's output."""


def build(
    command: list[str] | None, packages: list[dict[str, Any]], version: str, seconds: float
) -> dict[str, Any]:
    """`read` lists the files that the result depends on, or is None when any file may matter.
    `output` is None when it is too large to carry to another guest."""
    builder = Builder(version, seconds)
    before = _signatures()
    failures: dict[str, str] = {}
    try:
        if command:
            builder.read = None
            builder.run(command, workspace.environment())
    except Failed as failure:
        failures["command"] = str(failure)
    try:
        for package in packages:
            builder.install(package)
    except Failed as failure:
        builder.read = None
        failures["install"] = str(failure)
    return {
        "failures": failures,
        "timed_out": builder.timed_out,
        "read": None if builder.read is None else sorted(builder.read),
        "output": _keep(before, builder.installed),
    }


class Builder:
    def __init__(self, version: str, seconds: float) -> None:
        self.read: set[str] | None = set()
        self.installed: dict[str, Content] = {}
        self.timed_out = False
        self._version = version
        self._deadline = time.monotonic() + seconds

    def run(self, argv: list[str], env: dict[str, str], folder: str = ".") -> None:
        seconds = self._deadline - time.monotonic()
        result = processes.run(argv, env=env, cwd=workspace.tree() / folder, timeout=seconds)
        if result["timed_out"]:
            self.timed_out = True
            raise Failed("It ran out of time.")
        if result["exit"] != 0:
            output = result["output"].replace(f"{workspace.tree()}/", "").strip()
            raise Failed(output[-4000:] or f"It ended with status {result['exit']}.")

    def install(self, package: dict[str, Any]) -> None:
        try:
            if package["path"].endswith(".whl"):
                self.installed.update(wheels.contents(workspace.tree() / package["path"]))
            else:
                self._install_folder(package)
        except Failed:
            raise
        except Exception as error:  # Whatever the backend left is the project's doing.
            raise Failed(f"It made no usable wheel ({type(error).__name__}).") from error

    def _install_folder(self, package: dict[str, Any]) -> None:
        folder = workspace.scratch("wheel")
        site = str(workspace.dependencies() / "build" / workspace.SITE)
        job = {**package, "folder": str(folder), "site": site}
        env = {**workspace.environment(), **dict.fromkeys(VERSION_VARIABLES, self._version)}
        install.offer_tools("build", tools := workspace.scratch("tools"))
        env["PATH"] += f":{tools}"
        env["PYTHONPATH"] = site
        # Bytecode would hide from the watcher which sources were read.
        env["PYTHONDONTWRITEBYTECODE"] = "1"
        script = str(Path(__file__).with_name("backend.py"))
        self.run([workspace.python(), "-S", script, json.dumps(job)], env, package["path"])
        result = json.loads((folder / "result.json").read_bytes())
        self._note_reading(result["read"])
        sources = set() if result["editable"] else _module_paths()
        self.installed.update(wheels.contents(folder / result["wheel"], sources.__contains__))

    def _note_reading(self, paths: list[str] | None) -> None:
        if paths is None or self.read is None:
            self.read = None
            return
        inside = os.path.realpath(workspace.tree()) + "/"
        self.read.update(path[len(inside) :] for path in paths if path.startswith(inside))


def _module_paths() -> set[str]:
    """What a wheel that is not editable would hold as copies, shadowing the tree."""
    names = _signatures()
    return {
        *names,
        *(name.partition("/")[2] for name in names if name.startswith(("src/", "lib/"))),
    }


def _signatures() -> dict[str, tuple[int, ...]]:
    return {name: files.signature(status) for name, status in files.walk(workspace.tree())}


def _keep(before: dict[str, tuple[int, ...]], installed: dict[str, Content]) -> Any:
    after = _signatures()
    made = {
        name: files.encode(*files.read(workspace.tree() / name)) if name in after else None
        for name in sorted({*before, *after})
        if before.get(name) != after.get(name)
    }
    venv = {
        name: files.encode(install.portable(data), mode) for name, (data, mode) in installed.items()
    }
    size = sum(len(entry[1]) for entry in (*made.values(), *venv.values()) if entry)
    output = {"tree": made, "venv": venv}
    install.apply(output)
    return output if size <= PORTABLE_BYTES else None

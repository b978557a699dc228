"""Runs a coding agent in the workspace, and finds what it edited."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from . import files, install, processes, workspace

LOG_BYTES = 1_000_000
PLACEHOLDER = re.compile(r"\{task(_file)?\}")


def check_out(edits: dict[str, files.Entry | None]) -> None:
    """Lays an earlier try's edits over the tree."""
    for name, entry in sorted(edits.items(), key=lambda edit: edit[1] is not None):
        if entry is None:
            files.remove(workspace.tree() / name)
        else:
            files.write(workspace.tree(), name, files.decode(entry), entry[0])


def run(words: list[str], task: str, variables: dict[str, str], seconds: float) -> dict[str, Any]:
    file = files.write(workspace.scratch("task"), "task.md", task.encode("utf-8", "replace"))
    argv = [PLACEHOLDER.sub(lambda found: str(file) if found[1] else task, w) for w in words]
    env = workspace.environment()
    # After the project's own commands, so that `python` and `pytest` are the project's.
    first, _, rest = env["PATH"].partition(":")
    env["PATH"] = f"{first}:{_own_commands()}:{rest}"
    with open(file if argv == words else os.devnull, "rb") as stdin:
        return processes.run(
            argv,
            env={**env, **variables},
            cwd=workspace.tree(),
            timeout=seconds,
            stdin=stdin,
            output_bytes=LOG_BYTES,
        )


def _own_commands() -> Path:
    """Their first lines name where they were installed, which a sandbox may see elsewhere."""
    folder, tools = workspace.scratch("commands"), workspace.dependencies() / "tools"
    if tools.exists():
        install.offer_tools("tools", folder, str(tools / "bin" / "python"))
    return folder


def edited() -> dict[str, int | None]:
    """The size of each file that differs from the pristine tree, or None if it is gone."""
    before, tree = workspace.contents(), workspace.tree()
    now = {name: status.st_size for name, status in files.walk(tree)}

    def is_same(name: str) -> bool:
        data, _ = before[name]
        return len(data) == now[name] and files.read(tree / name) == before[name]

    found: dict[str, int | None] = {name: None for name in before if name not in now}
    found.update(
        (name, size) for name, size in now.items() if not (name in before and is_same(name))
    )
    return found


def read(names: list[str]) -> dict[str, files.Entry]:
    return {name: files.encode(*files.read(workspace.tree() / name)) for name in names}

"""Runs a coding agent in the workspace, and finds what it edited."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from ..protocol.agent import MAX_LOG_BYTES, RunAgent
from ..protocol.values import EncodedFile, ProcessResult
from . import files, install, processes, workspace

TASK_PLACEHOLDER = re.compile(r"\{task(_file)?\}")


def apply_edits(edits: Mapping[str, EncodedFile | None]) -> None:
    # Removals come first, since a removed file's name may now be a folder.
    for name, file in edits.items():
        if file is None:
            files.remove(workspace.tree() / name)
    for name, file in edits.items():
        if file is not None:
            files.write(workspace.tree(), name, *files.decode(file))


def run_agent(request: RunAgent) -> ProcessResult:
    task = request.task
    task_file = files.write(workspace.scratch("task"), "task.md", task.encode("utf-8", "replace"))

    def fill_in(placeholder: re.Match[str]) -> str:
        return str(task_file) if placeholder[0] == "{task_file}" else task

    argv = [TASK_PLACEHOLDER.sub(fill_in, word) for word in request.words]
    environment = workspace.environment()
    # The agent's commands come after the project's, so `python` and `pytest` are the project's.
    project_commands, _, system_commands = environment["PATH"].partition(":")
    environment["PATH"] = f"{project_commands}:{_link_agent_commands()}:{system_commands}"
    with open(task_file if argv == request.words else os.devnull, "rb") as stdin:
        return processes.run(
            argv,
            env={**environment, **request.variables},
            cwd=workspace.tree(),
            timeout=request.seconds,
            stdin=stdin,
            output_bytes=MAX_LOG_BYTES,
        )


def _link_agent_commands() -> Path:
    """Return a folder with the commands of the agent's own packages.

    They cannot run where they are, because their first lines name the place where they were
    installed, and the sandbox may see that place under another path.
    """
    folder = workspace.scratch("commands")
    tools = workspace.dependencies() / "tools"
    if tools.exists():
        install.link_commands("tools", folder, str(tools / "bin" / "python"))
    return folder


def list_edited_files() -> dict[str, int | None]:
    pristine, tree = workspace.contents(), workspace.tree()
    sizes = {name: status.st_size for name, status in files.walk(tree)}

    def is_unchanged(name: str) -> bool:
        if name not in pristine or len(pristine[name].data) != sizes[name]:
            return False
        return files.read(tree / name) == pristine[name]

    removed: dict[str, int | None] = {name: None for name in pristine if name not in sizes}
    return {**removed, **{name: size for name, size in sizes.items() if not is_unchanged(name)}}


def read_files(paths: list[str]) -> dict[str, EncodedFile]:
    return {path: files.encode(files.read(workspace.tree() / path)) for path in paths}

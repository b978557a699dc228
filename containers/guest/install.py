"""Puts a project, and what building it made, into the workspace."""

from __future__ import annotations

import os
from pathlib import Path

from ..protocol.workspace import BuildOutput, PrepareWorkspace
from . import files, workspace

ROOT_MARK = b"@patchgate-workspace@"


def prepare_workspace(request: PrepareWorkspace) -> None:
    workspace.set_import_roots(request.import_roots)
    workspace.set_variables(request.variables or {}, request.django_settings)
    link_commands("run", workspace.venv() / "bin")
    workspace.check_out(request.tag, list(request.placeholders))
    apply_build_output(request.build_output or {"tree": {}, "venv": {}})


def apply_build_output(output: BuildOutput) -> None:
    workspace.add(output["tree"])
    for name, file in output["venv"].items():
        data, mode = files.decode(file)
        data = data.replace(ROOT_MARK, os.fsencode(workspace.root()))
        files.write(workspace.venv(), name, data, mode)
    workspace.fresh()


def make_portable(data: bytes) -> bytes:
    """Replace this workspace's path with a mark, since the next workspace may lie elsewhere."""
    if b"\0" in data:
        return data  # A binary file would not survive a change of length.
    return data.replace(os.fsencode(workspace.root()), ROOT_MARK)


def link_commands(environment: str, folder: Path, python: str | None = None) -> None:
    """Put the commands of one of the dependency environments in a folder.

    Python scripts are copied with a new first line, so that `python` runs them, or else the
    workspace's interpreter. Other programs are linked.
    """
    for command in (workspace.dependencies() / environment / "bin").iterdir():
        target = folder / command.name
        if os.path.lexists(target) or command.name.startswith("activate") or not command.is_file():
            continue
        with command.open("rb") as script:
            first_line = script.readline(1000)
            # Installers put a long interpreter path in a second line that both sh and Python read.
            names_python = b"python" in first_line or script.peek().startswith(b"'''exec")
            if first_line.startswith(b"#!") and names_python:
                text = f"#!{python or workspace.python()}\n".encode() + script.read()
                files.write(folder, command.name, text, "executable")
            else:
                target.symlink_to(command)

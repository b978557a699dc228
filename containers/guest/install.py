"""Puts a project, and what building it made, into the workspace."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from . import files, workspace

ROOT_MARK = b"@patchgate-workspace@"


def prepare(
    import_roots: list[str],
    output: dict[str, Any] | None = None,
    variables: dict[str, str] | None = None,
    django_settings: str | None = None,
    tag: str | None = None,
    placeholders: list[str] | None = None,
) -> None:
    """Completes the workspace once the tree is sent. `output` is that of an earlier build."""
    workspace.set_import_roots(import_roots)
    workspace.set_variables(variables or {}, django_settings)
    offer_tools("run", workspace.venv() / "bin")
    workspace.check_out(tag, placeholders or [])
    apply(output or {"tree": {}, "venv": {}})


def apply(output: dict[str, Any]) -> None:
    workspace.add(output["tree"])
    for name, entry in output["venv"].items():
        data = files.decode(entry).replace(ROOT_MARK, os.fsencode(workspace.root()))
        files.write(workspace.venv(), name, data, entry[0])
    workspace.fresh()


def portable(data: bytes) -> bytes:
    """The next workspace may lie elsewhere. A binary would not survive a change of length."""
    return data if b"\0" in data else data.replace(os.fsencode(workspace.root()), ROOT_MARK)


def offer_tools(environment: str, folder: Path, python: str | None = None) -> None:
    """Puts the dependencies' commands in a folder, to be run by `python` or the workspace's."""
    for tool in (workspace.dependencies() / environment / "bin").iterdir():
        target = folder / tool.name
        if os.path.lexists(target) or tool.name.startswith("activate") or not tool.is_file():
            continue
        with tool.open("rb") as script:
            first = script.readline(1000)
            # A long interpreter path hides in a second line that both sh and Python can read.
            if first.startswith(b"#!") and (b"python" in first or script.peek()[:7] == b"'''exec"):
                text = f"#!{python or workspace.python()}\n".encode() + script.read()
                files.write(target.parent, tool.name, text, "executable")
            else:
                target.symlink_to(tool)

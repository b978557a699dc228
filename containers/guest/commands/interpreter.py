"""Tells whether a command is a program for the workspace's Python, and how it would start."""

from __future__ import annotations

import os
import re
import shutil

from .. import workspace
from .job import PythonLaunch

HARMLESS_FLAGS = re.compile(r"-[bBOqsu]+")


def find_python_launch(words: list[str]) -> PythonLaunch | None:
    """Return None unless the workspace's Python runs the command, in a way that can be imitated."""
    program = _find_program(words[0])
    if program is None:
        return None
    if not _is_workspace_python(program):
        script = words[0] if "/" in words[0] else program
        if not _is_workspace_script(program):
            return None
        return PythonLaunch(flags=[], module=None, script=script, skip=1)
    rest = words[1:]
    flags = []
    while rest and HARMLESS_FLAGS.fullmatch(rest[0]):
        flags.append(rest.pop(0))
    if rest[:1] == ["-m"] and len(rest) > 1:
        return PythonLaunch(flags=flags, module=rest[1], script=None, skip=len(flags) + 3)
    if rest and rest[0].endswith(".py") and (workspace.tree() / rest[0]).is_file():
        return PythonLaunch(flags=flags, module=None, script=rest[0], skip=len(flags) + 2)
    return None


def _find_program(name: str) -> str | None:
    where = str(workspace.tree() / name) if "/" in name else name
    return shutil.which(where, path=workspace.environment()["PATH"])


def _is_workspace_python(program: str) -> bool:
    beside = os.path.dirname(program) == os.path.dirname(workspace.python())
    return beside and os.path.samefile(program, workspace.python())


def _is_workspace_script(program: str) -> bool:
    with open(program, "rb") as file:
        line = os.fsdecode(file.readline(300))
    words = line[2:].split() if line.startswith("#!") else []
    named = words[1:] if words[:1] == ["/usr/bin/env"] else words
    interpreter = _find_program(named[0]) if len(named) == 1 else None
    return interpreter is not None and _is_workspace_python(interpreter)

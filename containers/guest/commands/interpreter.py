"""Tells whether a command is a program for the workspace's Python, and how it would start."""

from __future__ import annotations

import os
import re
import shutil
from typing import Any

from .. import workspace

HARMLESS_FLAGS = re.compile(r"-[bBOqsu]+")


def python_launch(words: list[str]) -> dict[str, Any] | None:
    """`skip` counts the words that do not reach the program as arguments."""
    program = _found(words[0])
    if program is None:
        return None
    if not _is_ours(program):
        script = words[0] if "/" in words[0] else program
        return _launch([], None, script, 1) if _has_our_shebang(program) else None
    rest = words[1:]
    flags = []
    while rest and HARMLESS_FLAGS.fullmatch(rest[0]):
        flags.append(rest.pop(0))
    if rest[:1] == ["-m"] and len(rest) > 1:
        return _launch(flags, rest[1], None, len(flags) + 3)
    if rest and rest[0].endswith(".py") and (workspace.tree() / rest[0]).is_file():
        return _launch(flags, None, rest[0], len(flags) + 2)
    return None


def _launch(flags: list[str], module: str | None, script: str | None, skip: int) -> dict[str, Any]:
    return {"flags": flags, "module": module, "script": script, "skip": skip}


def _found(name: str) -> str | None:
    where = str(workspace.tree() / name) if "/" in name else name
    return shutil.which(where, path=workspace.environment()["PATH"])


def _is_ours(program: str) -> bool:
    beside = os.path.dirname(program) == os.path.dirname(workspace.python())
    return beside and os.path.samefile(program, workspace.python())


def _has_our_shebang(program: str) -> bool:
    with open(program, "rb") as file:
        line = os.fsdecode(file.readline(300))
    words = line[2:].split() if line.startswith("#!") else []
    named = words[1:] if words[:1] == ["/usr/bin/env"] else words
    interpreter = _found(named[0]) if len(named) == 1 else None
    return interpreter is not None and _is_ours(interpreter)

"""Runs a witness's script as `python witness.py` would, but behind the guard."""

from __future__ import annotations

import os
import sys
import tempfile
import traceback
from typing import Any

from ..forks import limit_resources
from .guard import Guard

SCRIPT = "witness.py"


class ScriptGuard(Guard):
    """A worker imports the project before its guard is up, so a script's imports are free too."""

    def _refuse(self, event: str, *details: Any) -> None:
        files = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())]
        called = (inner for inner, outer in zip(files, files[1:]) if outer == SCRIPT)
        if not any(file.startswith("<frozen importlib") for file in called):
            super()._refuse(event, *details)


def main(folder: str, mode: str) -> None:
    os.dup2(os.open(os.path.join(folder, "stdout"), os.O_WRONLY), 1)
    with open(os.path.join(folder, SCRIPT), encoding="utf-8") as file:
        code = compile(file.read(), SCRIPT, "exec", dont_inherit=True)
    sys.argv[1:] = []
    if mode == "guarded":
        tempfile.tempdir = os.getcwd()
        sys.dont_write_bytecode = True
        # A script that carries a guard of its own shows what that one refuses.
        if "Guard" not in code.co_names:
            ScriptGuard(os.getcwd())
        limit_resources(extra_memory=2 << 30)
    exec(code, {"__name__": "__main__"})


if __name__ == "__main__":
    main(*sys.argv[1:])

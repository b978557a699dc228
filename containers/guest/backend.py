"""Runs as a script: asks a project's build backend for a wheel, and notes what it read."""

from __future__ import annotations

import importlib
import json
import os
import site
import sys
from typing import Any

STARTS_PROGRAM = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system"}
READS_NO_SOURCE = {"git", "hg", "uname", "ldconfig"}


class ReadWatcher:
    """An audit hook. It cannot see what another process reads, so it notes when one starts."""

    def __init__(self) -> None:
        self.opened: set[str] = set()
        self.saw_everything = True

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            self.opened.add(os.path.abspath(os.fsdecode(arguments[0])))
        elif event == "os.fork" or (
            event in STARTS_PROGRAM and os.path.basename(str(arguments[0])) not in READS_NO_SOURCE
        ):
            self.saw_everything = False


def build(name: str, folder: str, prefer_editable: bool) -> tuple[str, bool]:
    """Build a wheel in the folder, and return its name and whether it is editable."""
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute)
    editable = prefer_editable and hasattr(backend, "build_editable")
    return (backend.build_editable if editable else backend.build_wheel)(folder), editable


def main() -> None:
    job = json.loads(sys.argv.pop())
    sys.path[:1] = [os.path.abspath(path) for path in job["backend_path"]]
    site.addsitedir(job["site"])
    sys.path += job.get("more_paths", [])
    site.setquit()
    watcher = ReadWatcher()
    sys.addaudithook(watcher)
    wheel, editable = build(job["backend"], job["folder"], job["editable"])
    opened = sorted({os.path.realpath(path) for path in watcher.opened})
    known = editable and watcher.saw_everything
    with open(os.path.join(job["folder"], "result.json"), "w") as result:
        json.dump({"wheel": wheel, "editable": editable, "read": opened if known else None}, result)


if __name__ == "__main__":
    main()

"""The guest's first code, passed with `python -c`. The rest arrives as one line on stdin."""

from __future__ import annotations

import importlib
import json
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


class MemoryImporter:
    """Imports the guest's code from memory, since project code can change the copy on disk."""

    def __init__(self, files: dict[str, str], folder: str) -> None:
        self._files = files
        self._folder = folder

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in self._files:
                spec = ModuleSpec(name, self, origin=f"{self._folder}/{path}")  # pyright: ignore[reportArgumentType]
                spec.has_location = True
                spec.loader_state = self._files[path]
                if path.endswith("/__init__.py"):
                    spec.submodule_search_locations = []
                return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        spec = module.__spec__
        assert spec is not None
        exec(compile(spec.loader_state, str(spec.origin), "exec", dont_inherit=True), vars(module))


def main() -> None:
    line = bytearray()
    while not line.endswith(b"\n"):
        chunk = os.read(0, 1 << 20)
        if not chunk:
            sys.exit(1)
        line += chunk
    greeting = json.loads(line)
    importer = MemoryImporter(greeting["files"], greeting["root"] + "/guest")
    sys.meta_path.insert(0, importer)  # pyright: ignore[reportArgumentType]
    # `python -c` puts the working folder on the path, as an empty string.
    sys.path[:] = filter(None, sys.path)
    importlib.import_module("_patchgate.guest.supervisor").main(greeting)


if __name__ == "__main__":
    main()

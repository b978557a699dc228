"""Loads the changed modules from source, with tracepoints, and keeps proof of what was loaded."""

from __future__ import annotations

import ast
import hashlib
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from types import CodeType
from typing import Any

from ...protocol.replay import FunctionPlan, TracedFiles
from .tracepoints import instrument


class Loader:
    """`plans` has an entry for every changed file, and for every file with a traced function."""

    def __init__(self, root: str, plans: TracedFiles) -> None:
        self.tracepoints: list[dict[str, Any]] = []
        self._code: dict[str, CodeType] = {}
        self._digests: dict[str, str] = {}
        for path, functions in plans.items():
            self._compile(os.path.realpath(os.path.join(root, path)), functions)
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            return self._code.get(os.path.realpath(loader.path)) or usual(loader, name)

        SourceFileLoader.get_code = get_code  # pyright: ignore[reportAttributeAccessIssue]

    def _compile(self, place: str, functions: dict[str, FunctionPlan]) -> None:
        with open(place, "rb") as file:
            source = file.read()
        tree = ast.parse(source, place)
        instrument(tree, functions, self.tracepoints)
        self._code[place] = compile(tree, place, "exec", dont_inherit=True)
        self._digests[place] = hashlib.sha256(source).hexdigest()

    def compile_ahead(self, name: str) -> None:
        """Forks write no bytecode, so each would compile a lazily imported module again."""
        parent = name.rpartition(".")[0]
        spec: Any = PathFinder.find_spec(name, sys.modules[parent].__path__ if parent else None)
        self._code[os.path.realpath(spec.origin)] = spec.loader.get_code(name)

    def proof(self, name: str) -> list[str] | None:
        """Return where a loaded module came from, and the hash of the source that it was given."""
        origin = getattr(sys.modules.get(name), "__file__", None)
        return origin and [origin, self._digests.get(os.path.realpath(origin), "")]

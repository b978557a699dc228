"""Proves what ran, by recording the file behind each of the project's modules on import."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import ModuleSpec, SourceFileLoader
from io import FileIO
from types import ModuleType

from .journal import Journal


class LoadWatcher:
    """An import finder that finds exactly what the others would."""

    def __init__(self, modules: dict[str, str], started: float, journal: Journal) -> None:
        self._modules = modules
        self._started = started
        self._journal = journal
        self._searching: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._modules or name in self._searching:
            return None
        self._searching.add(name)
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec = next(filter(None, specs), None)
        finally:
            self._searching.discard(name)
        if spec and spec.has_location and spec.origin:
            # What cannot be read fails in the import itself, with the usual message.
            with suppress(OSError, SyntaxError, ValueError, ImportError, EOFError):
                self._record_load(spec, spec.origin)
        return spec

    def _record_load(self, spec: ModuleSpec, origin: str) -> None:
        with FileIO(origin) as file:
            source = file.readall()
        if self._has_stale_bytecode(spec, source):
            origin, source = str(spec.cached), b"stale bytecode"
        digest = sha256(source).hexdigest()
        self._journal.write("loaded", path=self._modules[spec.name], origin=origin, digest=digest)

    def _has_stale_bytecode(self, spec: ModuleSpec, source: bytes) -> bool:
        loader = spec.loader
        if not isinstance(loader, SourceFileLoader) or type(loader) is not SourceFileLoader:
            return False  # Import hooks such as typeguard's rewrite code on purpose.
        if not spec.cached or not os.path.exists(spec.cached):
            return False
        if os.path.getmtime(spec.cached) > self._started:
            return False
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return loader.get_code(spec.name) != loader.source_to_code(source, loader.path)

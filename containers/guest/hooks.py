"""Wraps parts of a library without importing it. A witness's script may carry this file."""

from __future__ import annotations

import functools
import importlib.util
import sys
from collections.abc import Callable
from typing import Any


class ImportHooks:
    """Calls a function with a module as soon as that module has been imported."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[Callable[[Any], None]]] = {}
        self._being_found: set[str] = set()
        sys.meta_path.insert(0, self)

    def add(self, name: str, hook: Callable[[Any], None]) -> None:
        if name in sys.modules:
            hook(sys.modules[name])
        else:
            self._waiting.setdefault(name, []).append(hook)

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> Any:
        if fullname not in self._waiting or fullname in self._being_found:
            return None
        # The other finders know where the module is. Asking them comes back here first.
        self._being_found.add(fullname)
        try:
            spec: Any = importlib.util.find_spec(fullname)
        finally:
            self._being_found.discard(fullname)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_hook(module: Any) -> None:
                execute(module)
                for hook in self._waiting.pop(module.__name__, []):
                    hook(module)

            spec.loader.exec_module = execute_and_hook
        return spec


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Have `wrapper(original, ...)` called in place of a function, if this version has it."""
    original = getattr(owner, name, None)
    if original is not None:

        @functools.wraps(original)
        def wrapped(*arguments: Any, **options: Any) -> Any:
            return wrapper(original, *arguments, **options)

        setattr(owner, name, wrapped)

"""Describes what some modules hold once the tests are imported, before any of them runs."""

from __future__ import annotations

import inspect
import os
import sys
from typing import Any

from ..replay.encoding import Encoder


def start(options: dict[str, Any]) -> ModuleState:
    return ModuleState(**options)


class ModuleState:
    def __init__(self, root: str, modules: dict[str, str], paths: list[str]) -> None:
        self._paths = {os.path.join(root, path): path for path in paths}
        packages = {name.partition(".")[0] for name in modules.values()}
        self._encoder = Encoder(packages, {root: "<project>"})
        self._state: dict[str, Any] = {}

    def enter(self, test_id: str) -> None:
        if self._state:
            return
        for module in list(sys.modules.values()):
            names = vars(module) if inspect.ismodule(module) else {}
            if path := self._paths.get(names.get("__file__") or ""):
                self._state[path] = {
                    name: self._encoder.encode(value)
                    for name, value in list(names.items())
                    if not (name.startswith(("__", "@")) or inspect.ismodule(value))
                }

    def leave(self) -> None:
        pass

    def finish(self) -> dict[str, Any]:
        return self._state

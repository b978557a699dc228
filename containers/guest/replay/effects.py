"""Gathers what a replayed call says beside its result: output, warnings, logs and errors."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Collection, Iterator
from typing import Any

from .encoding import Encoder
from .logged import Logged, plant_secret
from .printed import Printed
from .raised import error_attributes, error_message, error_name, is_deliberate
from .warned import Warned, show_every_warning

MAX_MESSAGE_LENGTH = 200


class Listeners:
    """Make it before the project is imported, which may keep a stream or set up its logging."""

    def __init__(self, packages: Collection[str], encoder: Encoder) -> None:
        show_every_warning()
        plant_secret()
        self.packages = packages
        self.printed = Printed()
        self.warned = Warned(packages)
        self.logged = Logged(packages)
        self.printed.is_muted = lambda: self.logged.is_emitting
        self.warned.is_muted = self.logged.is_muted = lambda: encoder.is_inspecting
        self._encoder = encoder
        self._at_import: dict[str, tuple[str, dict[str, Any]]] = {}

    @contextlib.contextmanager
    def importing(self, module: str) -> Iterator[None]:
        self.warned.listen(to_imports=True)
        try:
            yield
        finally:
            self._at_import[module] = (self.printed.take(), self.warned.given)

    def repeat_import(self, module: str) -> None:
        if module in self._at_import:
            text, warnings = self._at_import[module]
            print(text, end="")
            self.warned.given.update({key: {**seen} for key, seen in warnings.items()})

    def listen(self) -> None:
        self.warned.listen()
        self.logged.listen()

    def report(self) -> dict[str, Any]:
        heard = describe_warnings_and_logs(self.warned, self.logged, self._encoder)
        if self.printed.tell():
            heard["stdout"] = self._encoder.encode(self.printed.take())
        return heard


def describe_warnings_and_logs(warned: Warned, logged: Logged, encoder: Encoder) -> dict[str, Any]:
    heard: dict[str, Any] = {}
    if warned.given:
        heard["warnings"] = {
            category: {"count": seen["count"], "texts": list(map(encoder.mask, seen["texts"]))}
            for category, seen in warned.given.items()
        }
    if logged.text:
        heard["logs"] = {**logged.report(), "text": encoder.mask(logged.text)}
    return heard


def describe_error(error: BaseException, root: str, encoder: Encoder) -> dict[str, Any]:
    described = {
        "raises": error_name(error),
        "message": encoder.text(error_message(error))[:MAX_MESSAGE_LENGTH],
        "ancestors": [kind.__name__ for kind in type(error).__mro__[:-2]],
        "deliberate": is_deliberate(error, root),
    }
    if attributes := error_attributes(error):
        described["attributes"] = encoder.encode(attributes)
    return described


def empty_folder(folder: str) -> None:
    """Remove all that is in the folder, whatever modes a call has given it."""
    with contextlib.suppress(OSError):
        os.chmod(folder, stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            with contextlib.suppress(OSError):
                if entry.is_dir(follow_symlinks=False):
                    empty_folder(entry.path)
                    os.rmdir(entry)
                else:
                    os.remove(entry)

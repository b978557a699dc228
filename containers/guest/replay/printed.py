"""Stands in for stdout from before the project is imported, since it may keep the stream."""

from __future__ import annotations

import hashlib
import io
import sys
from collections.abc import Callable
from typing import Any

MAX_BYTES = 1 << 20


class Printed(io.BytesIO):
    def __init__(self) -> None:
        super().__init__()
        self.is_muted: Callable[[], bool] = lambda: False
        self._overflow: Any = None
        self._stream = io.TextIOWrapper(self, "utf-8", "replace", write_through=True)
        self.install()

    def install(self) -> None:
        sys.stdout = self._stream

    def take(self) -> str:
        text = self.getvalue().decode("utf-8", "replace")
        self.seek(0)
        self.truncate()
        if self._overflow:
            text += self._overflow.hexdigest()
            self._overflow = None
        return text

    def write(self, data: Any) -> int:
        if not self.is_muted():
            room = max(0, MAX_BYTES - self.tell())
            super().write(data[:room])
            if len(data) > room:
                self._overflow = self._overflow or hashlib.sha256()
                self._overflow.update(data[room:])
        return len(data)

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """The project may close its stdout, but it is still to be read."""

"""Stands in for stdout from before the project is imported, since it may keep the stream."""

from __future__ import annotations

import io
import sys
from typing import Any

MOST_BYTES = 100_000


class Printed(io.BytesIO):
    def __init__(self) -> None:
        super().__init__()
        self.at_import: dict[str, str] = {}
        self._stream = io.TextIOWrapper(self, "utf-8", "replace", write_through=True)
        self.install()

    def install(self) -> None:
        sys.stdout = self._stream

    def take(self) -> str:
        text = self.getvalue().decode("utf-8", "replace")
        self.seek(0)
        self.truncate()
        return text

    def write(self, data: Any) -> int:
        return super().write(data) if self.tell() < MOST_BYTES else len(data)

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """The project may close its stdout, but it is still to be read."""

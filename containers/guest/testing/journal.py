"""The file that every process of a run appends its events to. It outlives a crash."""

from __future__ import annotations

from collections.abc import Iterator

# Bound now, because tests replace `open` and `json.dumps` with fakes.
from io import FileIO
from json import dumps, loads
from typing import Any


class Journal:
    def __init__(self, folder: str) -> None:
        self._path = f"{folder}/journal"

    def write(self, event: str, **fields: Any) -> None:
        # One write in append mode, so that the lines of concurrent processes never mix.
        with FileIO(self._path, "a") as file:
            file.write(f"\n{dumps({'event': event, **fields})}\n".encode())

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with open(self._path, "rb") as file:
            for line in filter(bytes.strip, file):
                try:
                    event = loads(line)
                except ValueError:
                    continue  # Its writer was killed halfway.
                if isinstance(event, dict) and "event" in event:
                    yield event

"""Results as JSON lines, from which an interrupted run resumes."""

import contextlib
import json
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from .processes import BenchmarkError, stop_all

Result = dict[str, Any]
ERROR = "error"
T = TypeVar("T")


class Journal:
    def __init__(self, folder: Path, name: str) -> None:
        self._file = folder / f"{name}.jsonl"
        self._lock = threading.Lock()
        self._results: list[Result] = []
        folder.mkdir(parents=True, exist_ok=True)
        self._file.touch()
        text = self._file.read_text("utf-8")
        for line in text.split("\n"):
            with contextlib.suppress(ValueError):
                self._results.append(json.loads(line))
        if text and not text.endswith("\n"):
            self._append("")

    def result(self, measure: Callable[[], Result], **key: object) -> Result:
        """The one written under that key, or else a new one. An error is always tried again."""
        for known in self._results:
            if known["verdict"] != ERROR and key.items() <= known.items():
                return known
        try:
            result = key | measure()
        except BenchmarkError as error:
            result = key | {"verdict": ERROR, "messages": [str(error)]}
        self._append(json.dumps(result))
        print(self._file.stem, *key.values(), result["verdict"], file=sys.stderr)
        return result

    def _append(self, line: str) -> None:
        with self._lock, self._file.open("a", encoding="utf-8") as file:
            print(line, file=file)


def in_parallel(jobs: int, work: Callable[[T], Result], items: Iterable[T]) -> list[Result]:
    with ThreadPoolExecutor(jobs) as threads:
        try:
            return [*threads.map(work, items)]
        except KeyboardInterrupt:
            threads.shutdown(wait=False, cancel_futures=True)
            stop_all()
            raise

"""Runs a batch in lanes, one to a core. Every fixture gets a process of its own.

A Python program is forked from this process, so it imports little: each page makes a fork slower.
"""

from __future__ import annotations

import marshal
import os
import sys
import time
from _signal import SIGPIPE, SIGXFSZ  # pyright: ignore[reportMissingImports]
from _struct import pack

from .watching import FLOODED, HUNG, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Start = Callable[[list[str], int, int, int], int]
    """Given the words and the three standard descriptors, returns a process group's leader."""

CANNOT_START = 127
ABSENT = -1
PLACE = "{fixture}"


def record_format(outputs: list[str]) -> str:
    """The status, then the sizes of stdout and of each output file, whose bytes follow."""
    return f"<{2 + len(outputs)}i"


def main() -> None:
    folder = sys.argv[1]
    with open(f"{folder}/job", "rb") as file:
        job = marshal.loads(file.read())
    deadline = time.monotonic() + job["seconds"]
    if job["python"]:
        from .warm import WarmProgram

        start = WarmProgram(job, folder).start
    else:
        start = _spawner(job["run"][0])
    number = next((lane for lane in range(1, job["lanes"]) if os.fork() == 0), 0)
    Lane(job, folder, number, start).work(deadline)
    for _ in range(0 if number else job["lanes"] - 1):
        os.wait()
    os._exit(0)


def _spawner(name: str) -> Start:
    environment = dict(os.environb)

    def spawn(words: list[str], *standard: int) -> int:
        return os.posix_spawnp(
            name,
            words,
            environment,
            file_actions=[(os.POSIX_SPAWN_DUP2, one, place) for place, one in enumerate(standard)],
            setpgroup=0,
            setsigdef=(SIGPIPE, SIGXFSZ),
        )

    return spawn


class Lane:
    def __init__(self, job: dict[str, Any], folder: str, number: int, start: Start) -> None:
        self._job, self._start = job, start
        self._fixtures = job["fixtures"][number :: job["lanes"]]
        self._folder = f"{folder}/{number}"
        os.mkdir(self._folder)
        self._results = os.open(f"{folder}/results-{number}", os.O_WRONLY | os.O_CREAT)
        self._nothing = os.open(os.devnull, os.O_RDWR)
        self._by_path = any(PLACE in word for word in job["run"])
        self._root = os.fsencode(job["root"])

    def work(self, deadline: float) -> None:
        job, form = self._job, record_format(self._job["outputs"])
        room = job["page_bytes"] // job["lanes"]
        for parts in self._fixtures:
            status, stdout = self._run(parts)
            streams = [stdout, *map(self._output_file, job["outputs"])]
            if sum(map(len, filter(None, streams))) > job["max_output_bytes"]:
                status = FLOODED
            if status >= HUNG:
                streams = [b"", *(None for _ in job["outputs"])]
            streams = [one and self._placeless(one) for one in streams]
            sizes = [ABSENT if one is None else len(one) for one in streams]
            record = b"".join([pack(form, status, *sizes), *filter(None, streams)])
            room -= os.write(self._results, record)
            # After a runaway, the host decides whether the rest is worth the wait.
            if room < 0 or status >= HUNG or time.monotonic() > deadline or not self._is_clean():
                return

    def _is_clean(self) -> bool:
        if not self._job["alone"]:
            return True
        from .traces import sweep

        return sweep(self._job["watched"], self._job["before"])

    def _run(self, parts: list[tuple[str, bytes]]) -> tuple[int, bytes]:
        words = self._job["run"]
        paths = [self._put(name, data) for name, data in parts]
        if self._by_path:
            words = [w.replace(PLACE, p) for w in words for p in (paths if PLACE in w else [""])]
        stdin = os.open(os.devnull if self._by_path else paths[0], os.O_RDONLY)
        reader, writer = os.pipe()
        try:
            pid = self._start(
                words, stdin, writer, writer if self._job["stderr"] else self._nothing
            )
        except OSError as error:
            pid, excuse = 0, f"{words[0]}: {error.strerror}".encode(errors="replace")
        else:
            excuse = b""
        os.close(stdin)
        os.close(writer)
        bounds = self._job["timeout"], self._job["max_output_bytes"]
        outcome = watch(pid, reader, *bounds) if pid else (CANNOT_START, excuse)
        os.close(reader)
        # With whatever the program put beside its input.
        for name in os.listdir(self._folder):
            _remove(f"{self._folder}/{name}")
        return outcome

    def _put(self, name: str, data: bytes) -> str:
        path = f"{self._folder}/{name}"
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
        os.write(descriptor, data)
        os.close(descriptor)
        return path

    def _output_file(self, name: str) -> bytes | None:
        if not os.path.isfile(name) or not os.access(name, os.R_OK):
            return None
        with open(name, "rb") as file:
            return file.read(self._job["max_output_bytes"] + 1)

    def _placeless(self, data: bytes) -> bytes:
        """Where a sandbox or a lane lies is no behaviour of the program's."""
        if self._root not in data:
            return data
        data = data.replace(os.fsencode(self._folder), b"<fixtures>")
        return data.replace(self._root + b"/tree", b"<tree>").replace(self._root, b"<sandbox>")


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        from ..files import remove

        remove(path)

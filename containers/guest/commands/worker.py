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

TYPE_CHECKING = False  # Even `typing` is too much to import.
if TYPE_CHECKING:
    from collections.abc import Callable

    from .job import Job

    Start = Callable[[list[str], int, int, int], int]
    """It takes the words and the three standard descriptors, and returns a process group's id."""

CANNOT_START = 127
ABSENT = -1
PLACEHOLDER = "{fixture}"


def record_format(outputs: list[str]) -> str:
    """Return the struct format of a result's header.

    It holds the status, and the sizes of stdout and of each output file. Their bytes follow it.
    """
    return f"<{2 + len(outputs)}i"


def main() -> None:
    folder = sys.argv[1]
    with open(f"{folder}/job", "rb") as file:
        job: Job = marshal.loads(file.read())
    deadline = time.monotonic() + job["seconds"]
    if job["python"]:
        from .warm import WarmProgram

        start = WarmProgram(job, job["python"], folder).start
    else:
        start = _make_spawner(job["run"][0])
    # Each child takes the number of the lane that it was forked for. This process keeps lane 0.
    number = next((lane for lane in range(1, job["lanes"]) if os.fork() == 0), 0)
    Lane(job, folder, number, start).work(deadline)
    if number == 0:
        for _ in range(job["lanes"] - 1):
            os.wait()
    os._exit(0)


def _make_spawner(name: str) -> Start:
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
    def __init__(self, job: Job, folder: str, number: int, start: Start) -> None:
        self._job, self._start = job, start
        self._fixtures = job["fixtures"][number :: job["lanes"]]
        self._folder = f"{folder}/{number}"
        os.mkdir(self._folder)
        self._results = os.open(f"{folder}/results-{number}", os.O_WRONLY | os.O_CREAT)
        self._nothing = os.open(os.devnull, os.O_RDWR)
        self._by_path = any(PLACEHOLDER in word for word in job["run"])
        self._root = os.fsencode(job["root"])

    def work(self, deadline: float) -> None:
        job, form = self._job, record_format(self._job["outputs"])
        room = job["page_bytes"] // job["lanes"]
        for parts in self._fixtures:
            status, stdout = self._run(parts)
            streams = [stdout, *map(self._read_output_file, job["outputs"])]
            if sum(map(len, filter(None, streams))) > job["max_output_bytes"]:
                status = FLOODED
            if status >= HUNG:
                streams = [b"", *(None for _ in job["outputs"])]
            streams = [one and self._mask_paths(one) for one in streams]
            sizes = [ABSENT if one is None else len(one) for one in streams]
            record = b"".join([pack(form, status, *sizes), *filter(None, streams)])
            room -= os.write(self._results, record)
            # After a runaway, the host decides whether the rest is worth the wait.
            if room < 0 or status >= HUNG or time.monotonic() > deadline or not self._clean_up():
                return

    def _clean_up(self) -> bool:
        """Remove what the fixture left behind, and return whether the next one can run."""
        if not self._job["alone"]:
            return True
        from .leftovers import sweep

        return sweep(self._job["watched"], self._job["before"])

    def _run(self, parts: list[tuple[str, bytes]]) -> tuple[int, bytes]:
        words = self._job["run"]
        paths = [self._write_input(name, data) for name, data in parts]
        if self._by_path:
            words = _fill_in_paths(words, paths)
        stdin = os.open(os.devnull if self._by_path else paths[0], os.O_RDONLY)
        reader, writer = os.pipe()
        try:
            pid = self._start(
                words, stdin, writer, writer if self._job["stderr"] else self._nothing
            )
        except OSError as error:
            pid, message = 0, f"{words[0]}: {error.strerror}".encode(errors="replace")
        else:
            message = b""
        os.close(stdin)
        os.close(writer)
        bounds = self._job["timeout"], self._job["max_output_bytes"]
        outcome = watch(pid, reader, *bounds) if pid else (CANNOT_START, message)
        os.close(reader)
        # Remove the input, with whatever the program put beside it.
        for name in os.listdir(self._folder):
            _remove(f"{self._folder}/{name}")
        return outcome

    def _write_input(self, name: str, data: bytes) -> str:
        path = f"{self._folder}/{name}"
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
        os.write(descriptor, data)
        os.close(descriptor)
        return path

    def _read_output_file(self, name: str) -> bytes | None:
        if not os.path.isfile(name) or not os.access(name, os.R_OK):
            return None
        with open(name, "rb") as file:
            return file.read(self._job["max_output_bytes"] + 1)

    def _mask_paths(self, data: bytes) -> bytes:
        """Hide where the sandbox and the lane lie, which is not part of the program's behaviour."""
        if self._root not in data:
            return data
        data = data.replace(os.fsencode(self._folder), b"<fixtures>")
        return data.replace(self._root + b"/tree", b"<tree>").replace(self._root, b"<sandbox>")


def _fill_in_paths(words: list[str], paths: list[str]) -> list[str]:
    """Repeat each word that holds the placeholder, once for each file of the fixture."""
    filled = []
    for word in words:
        filled += (
            [word.replace(PLACEHOLDER, path) for path in paths] if PLACEHOLDER in word else [word]
        )
    return filled


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        from ..files import remove

        remove(path)

"""The observer that takes over a test run, and runs each variant in a fork.

Each test first runs once as it is. That imports what it needs and sets up the fixtures of the whole
session, such as a database, so a variant costs no more than the test itself.
"""

from __future__ import annotations

import builtins
import functools
import gc
import os
import random
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

from ..boundary.mocks import MockCalls
from ..boundary.observer import Boundary
from ..forks import in_fork
from ..replay.encoding import Encoder
from ..replay.identity import Identity
from ..testing.driving import Driver, RunTest
from .fence import Fence
from .files import pretend_contents
from .lines import Lines
from .replacing import find_functions, replace_code
from .subprocesses import SubprocessLog, SubprocessObserver
from .watcher import Watcher

WATCHER = "_watcher"
# A variant is stopped once it has taken this many times as long as its test did, and a little more.
SLOWER_THAN_THE_TEST = 8
SPARE_SECONDS = 1
WAITING_PER_PROCESSOR_SECOND = 3
MAX_STALLS_PER_TEST = 2
MAX_ANSWER_BYTES = 12 << 20
SLOW_VARIANT_SECONDS = 0.3


def start(options: dict[str, Any]) -> VariantRunner | SubprocessObserver:
    lines = Lines(*(options[name] for name in ("root", "modules", "tests", "followed")))
    if SubprocessObserver.is_wanted():
        return SubprocessObserver(lines)
    packages = {name.partition(".")[0] for name in options["modules"].values()}
    masks = {lines.root.rstrip(os.sep): "<project>", tempfile.gettempdir(): "<temporary>"}
    encoder = Encoder(packages, masks, options["internals"])
    work = (options[name] for name in ("watched", "variants", "seconds", "slow_seconds"))
    return VariantRunner(lines, encoder, Boundary(packages), MockCalls(packages), *work)


class VariantRunner(Driver):
    """`watched` is the source of the test code that reports what it sees, by its key.

    Each of the `variants` is a `GuestVariant`. None of them starts after `seconds`. Once slow
    ones have taken `slow_seconds` of processor time, only the tests that are quick are varied.
    """

    def __init__(
        self,
        lines: Lines,
        encoder: Encoder,
        boundary: Boundary,
        mocks: MockCalls,
        watched: dict[str, str],
        variants: list[dict[str, Any]],
        seconds: float,
        slow_seconds: float,
    ) -> None:
        self._lines = lines
        self._watched = watched
        self._variants = variants
        self._ends = time.monotonic() + seconds
        self._encoder = encoder
        self._boundary = boundary
        self._mocks = mocks
        self._fence = Fence()
        self._results: dict[int, str | None] = {}
        self._slow_seconds_left = slow_seconds
        self._slow_tests: set[str] = set()

    def finish(self) -> dict[int, str | None]:
        """Return each variant's result by its position, as JSON that the host parses in its turn.

        One that hung or died has none, and one that was left out for being slow has None.
        """
        return self._results

    def drive(self, tests: dict[str, RunTest]) -> None:
        allowed = {}
        for test, run in tests.items():
            if (started := time.monotonic()) < self._ends:
                self._lines.learn_files(run)
                allowed[test] = SPARE_SECONDS + SLOWER_THAN_THE_TEST * (time.monotonic() - started)
        self._functions = find_functions(self._watched)
        for key, source in self._watched.items():
            replace_code(self._functions[key], source)
        gc.freeze()  # Otherwise each fork's collector would touch, and so copy, all of memory.
        room, stalls = MAX_ANSWER_BYTES, dict.fromkeys(allowed, 0)
        for position, variant in enumerate(self._variants):
            test = variant["test"]
            if time.monotonic() > self._ends or room < 0:
                break
            if test in self._slow_tests and self._slow_seconds_left <= 0 and _is_varied(variant):
                self._results[position] = None
            elif test in allowed and stalls[test] < MAX_STALLS_PER_TEST:
                work = functools.partial(self._run_variant, tests[test], variant, allowed[test])
                before = _count_seconds_of_children()
                answers, _ = in_fork(work, allowed[test] * WAITING_PER_PROCESSOR_SECOND)
                if (
                    answers
                    and (took := _count_seconds_of_children() - before) > SLOW_VARIANT_SECONDS
                ):
                    self._slow_tests.add(test)
                    self._slow_seconds_left -= took
                stalls[test] += not answers
                for answer in answers:
                    self._results[position] = answer
                    room -= len(answer)

    def _run_variant(
        self, run: RunTest, variant: dict[str, Any], seconds: float
    ) -> Iterator[dict[str, Any]]:
        """Run in a fork, and yield what the host parses as a `VariantRun`."""
        signal.setitimer(signal.ITIMER_PROF, seconds)  # Its signal ends the process.
        sys.dont_write_bytecode = True
        lines, boundary = self._lines, self._boundary
        watcher = Watcher(lines, self._encoder, boundary.note_databases)
        setattr(builtins, WATCHER, watcher)
        for key, source in variant["sources"].items():
            replace_code(self._functions[key], source)
        for path, text in variant["files"].items():
            pretend_contents(lines.root + path, text)
        os.environ.update(variant["environment"])
        is_varied = _is_varied(variant)
        self._fence.start_run(is_varied)
        log = SubprocessLog(is_varied)
        random.seed(0)
        Identity()
        boundary.start()
        self._mocks.start()
        lines.start()
        run()
        lines.stop()
        self._fence.remove_what_was_made()
        yield {
            "events": watcher.events,
            "checks": watcher.checks,
            "arguments": watcher.arguments,
            "exchanges": boundary.take(),
            "mocks": self._mocks.take(),
            "hints": boundary.hints,
            "other_lines": lines.take_lines() + log.lines,
            "work": lines.work + log.work,
            "was_refused": bool(self._fence.attempts) or log.was_refused,
        }


def _is_varied(variant: dict[str, Any]) -> bool:
    return any(variant[part] for part in ("sources", "files", "environment"))


def _count_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system

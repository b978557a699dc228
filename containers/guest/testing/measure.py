"""Measures one process's coverage, test by test, without the project's coverage settings."""

from __future__ import annotations

import copy
import re
import sys
import weakref
from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from itertools import chain
from operator import itemgetter
from typing import Any

import coverage

MAX_PATTERNS = 200
MAX_IDLE_FILES = 100
IGNORED_WARNINGS = [
    "already-imported",
    "dynamic-conflict",
    "module-not-measured",
    "no-ctracer",
    "no-data-collected",
    "no-sysmon",
    "trace-changed",
]


class Meter:
    """The lines of all `paths` are measured, and the arcs of those in `branches`.

    Coverage's own way of telling tests apart copies every file's data and writes to SQLite after
    each test, which takes minutes on a large project. So only its tracer is used, and the few files
    that a test has touched are handed to `Tally`.
    """

    def __init__(self, root: str, paths: list[str], branches: list[str]) -> None:
        globs = [re.sub(r"[\[\]*]", "?", path) for path in paths]
        if len(globs) > MAX_PATTERNS:
            globs = sorted({re.sub(r"/.*", "/**", glob) for glob in globs})
        self._coverage = coverage.Coverage(
            data_file=None,
            config_file=False,
            branch=bool(branches),
            include=[
                f"{root}/{glob}" for glob in (globs if len(globs) <= MAX_PATTERNS else ["**"])
            ],
            concurrency=_choose_concurrency(),
        )
        self._coverage.set_option("run:disable_warnings", IGNORED_WARNINGS)
        self._coverage.start()
        self._tally = Tally({f"{root}/{path}": path for path in paths}, set(branches))
        self._collector: Any = self._coverage._collector
        self._flusher = copy.copy(self._collector)
        self._flusher.covdata = self._tally

    def attribute_to(self, test_id: str) -> None:
        self._flush()
        self._tally.test = test_id

    def finish(self) -> dict[str, Any]:
        self._flush()
        return self._tally.describe_files()

    def _flush(self) -> None:
        self._flusher.data = dict(filter(itemgetter(1), self._collector.data.copy().items()))
        self._flusher.flush_data()
        idle_files = len(self._collector.data) - len(self._flusher.data)
        # Another thread could record a line in a file just as that is dropped.
        if idle_files > MAX_IDLE_FILES and len(sys._current_frames()) == 1:
            _drop_idle_files(self._collector.data)


def _drop_idle_files(lines_by_file: dict[str, set[int]]) -> None:
    """Spare later tests a look at every file that was ever run.

    The tracer makes a new set for a file when it next enters it. A function that is still running
    goes on with the old set, so one that anything else holds is put back.
    """
    for file in [file for file, lines in lines_by_file.items() if not lines]:
        dropped = weakref.ref(lines_by_file.pop(file))
        if (still_held := dropped()) is not None:
            lines_by_file[file] = still_held


class Tally:
    """Takes the place of coverage's database. `paths` gives each file's path in the project."""

    def __init__(self, paths: dict[str, str], with_arcs: set[str]) -> None:
        self.test = ""
        self._paths = paths
        self._with_arcs = with_arcs
        self._lines: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        self._arcs_by_test: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        self._places: dict[str, dict[tuple[int, int], int]] = defaultdict(dict)

    def add_lines(self, by_file: Mapping[str, Iterable[int]]) -> None:
        for file in by_file.keys() & self._paths.keys():
            self._lines[self._paths[file]][self.test] |= _pack(by_file[file])

    def add_arcs(self, by_file: Mapping[str, Iterable[tuple[int, int]]]) -> None:
        self.add_lines({file: chain.from_iterable(arcs) for file, arcs in by_file.items()})
        for file, arcs in by_file.items():
            if (path := self._paths.get(file, "")) in self._with_arcs:
                places = self._places[path]
                taken = [places.setdefault(arc, len(places)) for arc in arcs]
                self._arcs_by_test[path][self.test] |= sum(map((1).__lshift__, taken))

    def add_file_tracers(self, _tracers: object) -> None:
        """No plugin is in use."""

    def describe_files(self) -> dict[str, Any]:
        """Return the arcs taken in each file, and each test's lines and arcs.

        The last two are the bits of hexadecimal numbers. A bit stands for a line's number, or for
        an arc's index among the file's arcs.
        """
        return {
            path: {
                "arcs": list(self._places[path]),
                "lines": {test: f"{bits:x}" for test, bits in lines.items()},
                "arcs_by_test": {t: f"{bits:x}" for t, bits in self._arcs_by_test[path].items()},
            }
            for path, lines in self._lines.items()
        }


def _pack(lines: Iterable[int]) -> int:
    """A negative line stands for entering or leaving a function."""
    return sum(map((1).__lshift__, filter((0).__lt__, set(lines))))


def _choose_concurrency() -> list[str]:
    """Follow greenlets where that is possible, which takes coverage's compiled tracer.

    Otherwise lines are lost wherever gevent, eventlet or SQLAlchemy switch greenlets.
    """
    can_follow = find_spec("greenlet") and find_spec("coverage.tracer")
    return ["thread", "greenlet"] if can_follow else ["thread"]

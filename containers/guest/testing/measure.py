"""Measures one process's coverage, test by test, without the project's coverage settings."""

from __future__ import annotations

import os
import re
import warnings
from importlib.util import find_spec
from typing import Any

import coverage

MAX_PATTERNS = 200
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
    def __init__(self, root: str, paths: list[str], branches: bool) -> None:
        self._root = root
        self._paths = paths
        globs = [re.sub(r"[\[\]*]", "?", path) for path in paths]
        include = [f"{root}/{glob}" for glob in (globs if len(globs) <= MAX_PATTERNS else ["**"])]
        self._coverage = coverage.Coverage(
            data_file=None,
            config_file=False,
            branch=branches,
            include=include,
            concurrency=_choose_concurrency(),
        )
        self._coverage.set_option("run:disable_warnings", IGNORED_WARNINGS)
        self._coverage.start()

    def attribute_to(self, test_id: str) -> None:
        # A test may run a measurement of its own, which pauses this one.
        if coverage.Coverage.current() is self._coverage:
            self._coverage.switch_context(test_id)

    def finish(self) -> dict[str, Any]:
        """Return the arcs taken in each file, and each test's lines and arcs.

        The last two are the bits of hexadecimal numbers. A bit stands for a line's number, or for
        an arc's index among the file's arcs.
        """
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            data = self._coverage.get_data()
        files = {os.path.relpath(name, self._root): name for name in data.measured_files()}
        return {path: _describe_file(data, files[path]) for path in self._paths if path in files}


def _choose_concurrency() -> list[str]:
    """Follow greenlets where that is possible, which takes coverage's compiled tracer.

    Otherwise lines are lost wherever gevent, eventlet or SQLAlchemy switch greenlets.
    """
    can_follow = find_spec("greenlet") and find_spec("coverage.tracer")
    return ["thread", "greenlet"] if can_follow else ["thread"]


def _describe_file(data: coverage.CoverageData, file: str) -> dict[str, Any]:
    data.set_query_contexts(None)
    arcs = data.arcs(file) or []
    lines = _pack_lines_by_test(data.contexts_by_lineno(file))
    places = {arc: place for place, arc in enumerate(arcs)}
    arcs_by_test = {}
    for test in lines if arcs else ():
        data.set_query_context(test)
        arcs_by_test[test] = f"{sum(1 << places[arc] for arc in data.arcs(file) or ()):x}"
    return {"arcs": arcs, "lines": lines, "arcs_by_test": arcs_by_test}


def _pack_lines_by_test(tests_by_line: dict[int, list[str]]) -> dict[str, str]:
    bits: dict[str, int] = {}
    for line, tests in tests_by_line.items():
        for test in tests:
            bits[test] = bits.get(test, 0) | 1 << line
    return {test: f"{lines:x}" for test, lines in bits.items()}

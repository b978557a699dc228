"""Requests that run a project's tests, and that compare their coverage with a patch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from .request import Request
from .values import Base64, ProcessResult

if TYPE_CHECKING:
    from typing import NotRequired

Arc = tuple[int, int]
"""A step from one line to another. As in coverage.py, a negative line is a function's boundary."""

ReportedLine = tuple[int, bool, bool]
"""A line's number, whether it ran, and whether it has a branch that was not taken."""


class ObserverPlan(TypedDict):
    module: str
    """A guest module with `start(options)`, whose result has `enter`, `leave` and `finish`."""
    options: Mapping[str, Any]


class SuitePlan(TypedDict):
    """What to run, and what to watch in every Python process of the run."""

    select: list[str] | None
    """The ids or files to run, or None for everything."""
    observer: ObserverPlan | None
    measure: list[str]
    """The files whose coverage is measured."""
    branches: list[str]
    """Those of them whose branches are measured too."""
    modules: dict[str, str]
    """The project's files by module name. The answer says which bytes were loaded for each."""
    wrapped: bool
    """Whether a custom command starts the test runners, so that they may only be watched."""
    canary: NotRequired[bool]
    """Whether to add a test that must fail. Only a run that is not wrapped has this."""
    canary_sessions: NotRequired[list[int]]
    """The numbers of the runners that get such a test. Only a wrapped run has these."""


class JournalSummary(TypedDict):
    """What the processes of a run wrote to its journal."""

    outcomes: dict[str, str]
    messages: dict[str, str]
    failure_lines: dict[str, int]
    generated: dict[str, str]
    """For each test that a decorator made from a row, the id of the function as it is written."""
    slow_tests: dict[str, float]
    """The seconds of each test that took noticeably long."""
    sessions: int
    """How many times a custom command started pytest or unittest."""
    finished: bool
    running: str | None
    """A test that began and never ended."""
    canaries: dict[str, str]
    """The outcome of each canary, by the real test beside it."""
    loaded: dict[str, dict[str, str]]
    """For each project file, the digests of what was loaded under its name, and from where."""
    observations: list[Any]
    """What the observer returned in each process."""
    arcs: dict[str, list[Arc]]
    passing_arcs: dict[str, list[Arc]]
    """The arcs taken by tests that pass, and those taken outside any test."""
    lines: dict[str, Base64]
    """For each file, compressed pairs of a test's index among the sorted ids and its lines."""
    lines_at_import: dict[str, str]
    """For each file, the lines that ran outside any test, as the bits of a hexadecimal number."""


class SuiteAnswer(JournalSummary, ProcessResult):
    seconds: float
    signalled_failure: NotRequired[bool]
    """Whether a custom command's exit status or report says that something failed."""
    reported: NotRequired[dict[str, list[ReportedLine]]]
    """The lines in its coverage report, by path."""
    report_trouble: NotRequired[str]
    """Why its coverage report could not be read."""


class RunTests(Request[SuiteAnswer]):
    """Run pytest, unittest or Django's runner once, in a fresh tree."""

    runner: str
    arguments: list[str]
    overlay: Mapping[str, Base64 | None]
    seconds: float
    plan: SuitePlan


class RunTestCommand(Request[SuiteAnswer]):
    """Run a custom test command once, in a fresh tree."""

    command: list[str]
    build_command: list[str] | None
    """It is run first if there is an overlay."""
    overlay: Mapping[str, Base64 | None]
    seconds: float
    results_report: str | None
    """The path of the JUnit XML that the command writes."""
    coverage_report: str | None
    """The path of the LCOV or Cobertura report that the command writes."""
    measure: list[str]
    """The files to look up in the coverage report."""
    plan: SuitePlan


class ChangedFile(TypedDict):
    old: Base64
    new: Base64
    arcs: Sequence[Arc]
    """The arcs that the suite took in the new file."""


class HunkCoverage(TypedDict):
    """How much of a run of changed statements the suite executed."""

    path: str
    symbol: str
    text: list[str]
    first_line: int
    last_line: int
    body_line: int
    """The first line that does more than define a function or class."""
    reached: bool
    unrun: list[int]
    untaken: list[Arc]


class HunksAnswer(TypedDict):
    hunks: list[HunkCoverage]
    omitted: list[str]
    """The changed files that the project's coverage settings leave out."""
    unreadable: dict[str, str]
    """The reason for each file that could not be parsed."""


class MeasureHunks(Request[HunksAnswer]):
    """Compare each changed hunk with the arcs that the suite took. It needs no workspace."""

    files: dict[str, ChangedFile]
    config_files: dict[str, str]
    """The base's files that may hold coverage settings, by name."""

"""Requests that run a team's command-line program on fixtures."""

from __future__ import annotations

from typing import TypedDict

from .request import Request
from .values import Base64


class WarmStart(TypedDict):
    """How to start a Python program once, so that each fixture needs only a fork."""

    early: bool
    """Whether the program's own imports and definitions also run before the fork."""
    libraries: list[str]
    """The modules to import before the fork."""


class ProgramPlan(TypedDict):
    run: list[str]
    outputs: list[str]
    """The files that the program writes, which are part of its result."""
    timeout: float
    """The time limit of one fixture."""
    alone: bool
    """Whether fixtures must run one at a time, with the tree reset in between."""
    warm: WarmStart | None
    stderr: bool
    """Whether to capture stderr too."""
    seconds: float
    """No further fixture starts after this time."""
    page_bytes: int
    """No further fixture starts after this much output."""
    max_output_bytes: int
    """The output limit of one fixture."""


class Fixtures(TypedDict):
    layout: list[list[tuple[str, int]]]
    """The name and size of each file of each fixture."""
    data: Base64
    """The bytes of all those files, joined."""


class ResultPage(TypedDict):
    records: list[list[int]]
    """For each fixture, its exit status and then the sizes of stdout and of each output file."""
    data: Base64
    """The bytes of all those outputs, joined and compressed with zlib."""


class FixturesAnswer(TypedDict):
    page: ResultPage
    alone: bool
    """Whether the fixtures had to run one at a time."""


class RunFixtures(Request[FixturesAnswer]):
    """Run the first fixtures: as many as fit the plan's limits, and always at least one."""

    program: ProgramPlan
    fixtures: Fixtures


class ListImportedLibraries(Request["list[str] | None"]):
    """Return the libraries that the program imports for every fixture, or None if not Python."""

    program: ProgramPlan
    fixtures: Fixtures


class TraceFixtures(Request[list[tuple[str, int]]]):
    """Return the path and number of each line of these files that a Python program runs."""

    program: ProgramPlan
    fixtures: Fixtures
    paths: list[str]

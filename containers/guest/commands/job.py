"""What the server tells the worker that runs a batch of fixtures."""

from __future__ import annotations

from typing import TypedDict

from ...protocol.commands import ProgramPlan
from .leftovers import Survey


class PythonLaunch(TypedDict):
    """How a command starts a Python program: as a module, or as a script."""

    flags: list[str]
    module: str | None
    script: str | None
    skip: int
    """How many of the command's words do not reach the program as arguments."""


class Job(ProgramPlan):
    fixtures: list[list[tuple[str, bytes]]]
    """The name and content of each file of each fixture."""
    lanes: int
    """How many processes share the fixtures."""
    python: PythonLaunch | None
    """It is None unless the program is to be forked from a warm start."""
    learn: bool
    """Whether each fork writes down the libraries that it imported and the lines that it ran."""
    trace: dict[str, str]
    """The files whose lines are wanted: their paths in the tree, by their real paths."""
    root: str
    watched: list[str]
    """The folders in which a run may leave files. The tree is the first."""
    before: Survey
    """What those folders held before the first fixture."""

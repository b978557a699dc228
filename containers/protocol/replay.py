"""Requests that record calls to the project's functions, and that replay them in workers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypedDict

from .request import Request
from .seeding import PlantedFault

CaseSource = Sequence[tuple[str, str, str]]
"""A case as Python source. Each step has the variable for its result, its callee and arguments."""

PROJECT_ROOT = "<project root>"
"""In a recorded text, this stands for the tree's folder, which each sandbox may have elsewhere."""
ROOT_VARIABLE = "PATCHGATE_PROJECT_ROOT"
"""It tells a witness's script where that folder is, if the script is not run from there."""
BYTES_PER_ANSWER = 4 << 20
"""A worker starts no further batch once its answer is this long. The host asks for the rest."""


class FunctionPlan(TypedDict):
    """How to put tracepoints into one function."""

    key: str
    """The key that its tracepoints report."""
    changed: list[tuple[int, int]]
    """The line and column of each changed statement."""
    reads: list[str]
    """The changed names that it uses."""


TracedFiles = dict[str, dict[str, FunctionPlan]]
"""By path, then by the function's name."""


class WorkerPlan(TypedDict):
    """The JSON of the host's `ReplayPlan`, which explains the fields."""

    traced: TracedFiles
    modules: list[str]
    packages: list[str]
    edited_files: list[str]
    data_files: list[str]
    aliases: str
    internals: list[str]


class ScriptAnswer(TypedDict):
    stdout: str
    exit: int | None
    timed_out: bool


class GetTreePath(Request[str]):
    """Return the real path of the project's tree in the guest."""


class RecordDoctests(Request[Any]):
    """Record the calls in the docstring examples of these modules."""

    options: dict[str, Any]
    modules: list[str]


class WorkerRequest(Request[str]):
    """The answer is the worker's JSON, or "" if it dies or stalls.

    The guest passes that JSON on unparsed, since it may be large. The host's `Worker` parses it.
    """

    name: str
    patience: float
    """How many seconds the worker may stay silent."""


class StartWorker(WorkerRequest):
    """Start a worker that imports the project, in place of any other of that name."""

    plan: WorkerPlan
    hash_seed: int


class DescribeTargets(WorkerRequest):
    """Describe how these functions and classes can be called."""

    targets: list[str]


class RunCases(WorkerRequest):
    """Run each batch in a fresh fork. The answer may stop early, at `BYTES_PER_ANSWER`."""

    batches: Sequence[Sequence[CaseSource]]
    seconds: float
    """The processor time that one case may take."""
    in_full: bool
    """Whether to spell out long values, rather than sum up their tails in a digest."""
    fault: PlantedFault | None = None
    enough_bytes: int | None = None
    """A batch ends with the case that brings its results to this length."""


class StopWorkers(Request[None]):
    """Stop all workers, and whatever the project started as it was imported."""


class RunScript(Request[ScriptAnswer]):
    """Run a witness's script in a new interpreter."""

    script: str
    hash_seed: int
    seconds: float
    guarded: bool

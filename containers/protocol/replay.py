"""Requests that record calls to the project's functions, and that replay them in workers."""

from __future__ import annotations

from typing import Any

from .request import Request


class GetTreePath(Request[str]):
    """Return the real path of the project's tree in the guest."""


class RecordDoctests(Request[Any]):
    """Record the calls in the docstring examples of these modules."""

    options: dict[str, Any]
    modules: list[str]


class StartWorker(Request[str]):
    """Start a worker that loads the project. The answer is as for `AskWorker`."""

    name: str
    plan: dict[str, Any]
    hash_seed: int
    patience: float


class AskWorker(Request[str]):
    """Return the worker's JSON, unparsed since it may be large, or "" if it dies or stalls."""

    name: str
    request: str
    arguments: dict[str, Any]
    patience: float


class StopWorkers(Request[None]):
    """Stop all workers, and whatever the project started as it was imported."""


class RunScript(Request[dict[str, Any]]):
    """Run a witness's script in a new interpreter."""

    script: str
    hash_seed: int
    seconds: float
    guarded: bool

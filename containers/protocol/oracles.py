"""The request that checks invariants or relations against the project."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from .request import Request
from .values import Base64


class OracleOptions(TypedDict, total=False):
    traced: Mapping[str, Any]
    """The changed statements to watch, by file. The answer says which bytes were loaded."""
    discovered: Sequence[Mapping[str, Any]]
    """The invariants to check when there is no oracle file."""
    inputs: Mapping[str, list[str]]
    """Expressions to try, by invariant. Without them, each invariant runs on its samples."""
    catalogs: Sequence[Mapping[str, Any]]
    """The team's probes. If they are given, the oracle is read as a file of relations."""
    thorough: bool
    """Whether to find out, too, which relations still hold when their subject is constant."""


class OracleQuestion(OracleOptions):
    path: str | None
    """The oracle's file, or None for the discovered invariants."""
    modules: dict[str, str]
    """The names of the project's modules, by path."""
    patience: float
    """How long one sample or relation may take before it counts as hanging."""


class OracleReply(TypedDict, total=False):
    """It has `unloadable`, or `mistake`, or else `loaded` and the results.

    Project code could have written it, so the host validates it as an `OracleAnswer`, which
    describes the fields.
    """

    unloadable: dict[str, Any]
    mistake: Sequence[str]
    entries: list[dict[str, Any]]
    lists: list[str]
    relations: list[dict[str, Any]]
    tracepoints: Sequence[object]
    loaded: Mapping[str, object]


class RunOracle(Request[OracleReply]):
    """Load one oracle in a new process, and answer one question about it."""

    question: OracleQuestion
    files: dict[str, Base64]
    """The team's oracles, which replace whatever the tree has in their place."""
    seconds: float

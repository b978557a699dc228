"""The request that checks invariants or relations against the project."""

from __future__ import annotations

from typing import Any

from .request import Request
from .values import Base64


class RunOracle(Request[dict[str, Any]]):
    """Load one oracle in a new process, and answer one question about it."""

    question: dict[str, Any]
    files: dict[str, Base64]
    """The team's oracles, which replace whatever the tree has in their place."""
    seconds: float

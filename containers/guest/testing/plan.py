"""The plan of a test run, as each of its processes reads it."""

from __future__ import annotations

from ...protocol.testing import SuitePlan


class RunPlan(SuitePlan):
    """The host's plan, with what only the guest knows."""

    root: str
    """The real path of the tree."""
    time: float
    """When the run started. It also seeds the names of canaries, which all processes must share."""

"""What people have decided: intended changes, waivers, coverage allowances and quarantine."""

from patchgate.core.decisions.files import load_decisions
from patchgate.core.decisions.policy import Policy, lift
from patchgate.core.decisions.rows import Allowance, AllowedDiff, Decisions, Quarantined, Waiver

__all__ = [
    "Allowance",
    "AllowedDiff",
    "Decisions",
    "Policy",
    "Quarantined",
    "Waiver",
    "lift",
    "load_decisions",
]

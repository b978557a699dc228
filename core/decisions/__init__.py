"""What people have decided: intended changes, waivers, coverage allowances and quarantine."""

from .files import load_decisions
from .policy import Policy, lift
from .rows import Allowance, AllowedDiff, Decisions, Quarantined, Waiver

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

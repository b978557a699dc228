"""What people have decided: intended changes, waivers, coverage allowances and quarantine."""

from .files import DECISION_PATHS, MANIFEST, load_decisions
from .policy import Policy, lift
from .rows import Allowance, AllowedDiff, Decisions, Quarantined, Waiver

__all__ = [
    "DECISION_PATHS",
    "MANIFEST",
    "Allowance",
    "AllowedDiff",
    "Decisions",
    "Policy",
    "Quarantined",
    "Waiver",
    "lift",
    "load_decisions",
]

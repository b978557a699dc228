"""What the differential gate stores in `Evidence.details`."""

from typing import Any

from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Evidence


class Details(Model):
    fixtures: dict[str, Any] = {}
    """What the command's corpus showed, fixture by fixture."""
    scripts: list[str] = []
    """Scripts for further inputs that differ, by which rival patches are told apart."""

    @classmethod
    def of(cls, evidence: Evidence) -> "Details":
        return cls.model_validate(evidence.details)

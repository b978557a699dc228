"""What the differential gate stores in `Evidence.details`."""

from typing import NamedTuple

from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Evidence


class Variation(NamedTuple):
    """How a fixture's output varies on the base."""

    place: str
    mask: str
    """A pattern that would hide the variation, or "" if none was found."""


class FixtureDetails(Model):
    """The fixtures that have no finding of their own, but about which a team may decide."""

    varying: dict[str, Variation] = {}
    unrepeated: dict[str, str] = {}
    """Those on which the candidate seldom differs again, each with what the reruns showed."""
    unjudged: dict[str, str] = {}
    """Those that could not be compared, each with the reason."""
    generated: dict[str, list[str]] = {}
    """The generated ones that changed, each with the changed fixtures that it was made from."""
    rest: list[str] = []
    """Those that changed, beyond the few that have a finding each."""


class Details(Model):
    fixtures: FixtureDetails | None = None
    """It is None if no command was compared."""
    scripts: list[str] = []
    """Scripts for further inputs that differ, by which rival patches are told apart."""

    @classmethod
    def of(cls, evidence: Evidence) -> "Details":
        return cls.model_validate(evidence.details)

"""Answers, for a gate's `decide`, whether a decision covers a finding today."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from patchgate.core.decisions.rows import (
    Allowance,
    AllowedDiff,
    Decisions,
    ItemKind,
    Quarantined,
    Waiver,
    names_test,
)
from patchgate.core.models.evidence import Finding, Witness
from patchgate.core.settings.schema import Settings


@dataclass(frozen=True)
class Policy:
    decisions: Decisions
    settings: Settings
    today: date
    allow_declared: bool | None = None
    """Whether changes that the patch's tests pin may pass. None passes only fixed crashes."""

    def accepted(self, finding: Finding) -> str | None:
        """The reason why this difference in behaviour is allowed."""
        rows = (row for row in self.decisions.allowed_diffs if row.finding == finding.id)
        return next((row.reason for row in rows if _fits(row, finding.witness)), None)

    def accepted_fixture(self, name: str, witness: Witness | None = None) -> str | None:
        """The reason why this fixture's output may differ."""
        rows = (row for row in self.decisions.allowed_diffs if row.fixture == name)
        return next((row.reason for row in rows if _fits(row, witness)), None)

    def waiver(self, test_id: str, finding: Finding | None = None) -> str | None:
        """The reason why this test may ask less. Without a finding, bound waivers do not count."""
        rows = (row for row in self.decisions.waivers if names_test(row.test_id, test_id))
        return next((row.reason for row in rows if _waives(row, finding)), None)

    def quarantined(self, name: str, kind: ItemKind = "test_id") -> Quarantined | None:
        return next((row for row in self.live() if row.kind == kind and row.covers(name)), None)

    def live(self) -> list[Quarantined]:
        return [row for row in self.decisions.quarantine if self.today <= row.expires]

    def expired(self) -> list[Quarantined]:
        return [row for row in self.decisions.quarantine if row.expires < self.today]

    def allowance(self, path: str, lines: Iterable[int], hunk_digest: str) -> Allowance | None:
        """The row that names this hunk; or, when rows name every one of `lines`, the first."""
        rows = [row for row in self.decisions.allowances if row.path == path]
        if by_digest := next((row for row in rows if row.hunk and row.hunk == hunk_digest), None):
            return by_digest
        by_line = [next((row for row in rows if row.names_line(line)), None) for line in lines]
        return by_line[0] if by_line and all(by_line) else None


def lift(finding: Finding, why: str) -> Finding:
    return finding.model_copy(update={"blocking": False, "lifted": why})


def _fits(row: AllowedDiff, witness: Witness | None) -> bool:
    bound = ("call", "was", "now")
    return all(getattr(row, key) in (None, getattr(witness, key, None)) for key in bound)


def _waives(row: Waiver, finding: Finding | None) -> bool:
    if row.finding is None:
        return True
    if finding is None:
        return False
    if row.finding == finding.id:
        return row.message in (None, finding.message)
    return row.finding in finding.related

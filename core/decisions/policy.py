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
    allow_declared: bool = True
    """Whether the changes in behaviour that the patch's own tests pin may pass."""

    def accepted(self, finding: Finding) -> str | None:
        """Return the reason for which this finding was accepted, if it was."""
        rows = (row for row in self.decisions.allowed_diffs if row.finding == finding.id)
        return next((row.reason for row in rows if _matches_witness(row, finding.witness)), None)

    def accepted_fixture(self, name: str, witness: Witness | None = None) -> str | None:
        """Return the reason for which this fixture's output may differ, if it may."""
        rows = (row for row in self.decisions.allowed_diffs if row.fixture == name)
        return next((row.reason for row in rows if _matches_witness(row, witness)), None)

    def waiver(self, test_id: str, finding: Finding | None = None) -> str | None:
        """Return the reason for which this test may ask less, if it may.

        A waiver that names a finding counts only when that finding is given.
        """
        rows = (row for row in self.decisions.waivers if names_test(row.test_id, test_id))
        return next((row.reason for row in rows if _waives(row, finding)), None)

    def quarantined(self, name: str, kind: ItemKind = "test_id") -> Quarantined | None:
        """Return the quarantine's entry for this item, unless that has expired."""
        return next((row for row in self.live() if row.kind == kind and row.covers(name)), None)

    def live(self) -> list[Quarantined]:
        """Return the quarantine's entries that have not expired."""
        return [row for row in self.decisions.quarantine if self.today <= row.expires]

    def expired(self) -> list[Quarantined]:
        return [row for row in self.decisions.quarantine if row.expires < self.today]

    def allowance(self, path: str, lines: Iterable[int], hunk_digest: str) -> Allowance | None:
        """Return the entry that names this hunk, or else the first of those that cover `lines`."""
        rows = [row for row in self.decisions.allowances if row.path == path]
        if by_digest := next((row for row in rows if row.hunk and row.hunk == hunk_digest), None):
            return by_digest
        by_line = [next((row for row in rows if row.names_line(line)), None) for line in lines]
        return by_line[0] if by_line and all(by_line) else None


def lift(finding: Finding, why: str) -> Finding:
    """Return the finding as one that no longer blocks, with the reason."""
    return finding.model_copy(update={"blocking": False, "lifted": why})


def _matches_witness(row: AllowedDiff, witness: Witness | None) -> bool:
    """A decision that names a call or an outcome holds only for a witness that has the same."""
    required = (row.call, row.was, row.now)
    seen = (witness.call, witness.was, witness.now) if witness else (None, None, None)
    return all(wanted in (None, actual) for wanted, actual in zip(required, seen, strict=True))


def _waives(row: Waiver, finding: Finding | None) -> bool:
    if row.finding is None:
        return True
    if finding is None:
        return False
    if row.finding == finding.id:
        return row.message in (None, finding.message)
    return row.finding in finding.related

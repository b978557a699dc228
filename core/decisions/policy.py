"""Answers, for a gate's `decide`, whether a decision covers a finding today."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from ..evidence import Finding
from ..settings import Settings
from .rows import Allowance, AllowedDiff, Decisions, Quarantined, Waiver


@dataclass(frozen=True)
class Policy:
    decisions: Decisions
    settings: Settings
    today: date
    allow_declared: bool = False

    def accepted(self, finding: Finding) -> str | None:
        """The reason why this difference in behaviour is allowed."""
        rows = self.decisions.allowed_diffs
        return next((row.reason for row in rows if _allows(row, finding)), None)

    def waiver(self, test_id: str, finding: Finding | None = None) -> str | None:
        """The reason why this test may ask less. Without a finding, bound waivers do not count."""
        rows = (row for row in self.decisions.waivers if _names(row.test_id, test_id))
        return next((row.reason for row in rows if _waives(row, finding)), None)

    def quarantined(self, test_id: str) -> Quarantined | None:
        rows = (row for row in self.decisions.quarantine if self.today <= row.expires)
        return next((row for row in rows if row.test_id and _names(row.test_id, test_id)), None)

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


def _names(named: str, test_id: str) -> bool:
    """A test's name stands for each of its parametrized cases too."""
    return test_id == named or test_id.startswith(f"{named}[")


def _allows(row: AllowedDiff, finding: Finding) -> bool:
    bound = {key: getattr(row, key) for key in ("call", "was", "now")}
    return row.finding == finding.id and all(
        value is None or value == getattr(finding.witness, key, None)
        for key, value in bound.items()
    )


def _waives(row: Waiver, finding: Finding | None) -> bool:
    if row.finding is None:
        return True
    if finding is None:
        return False
    if row.finding == finding.id:
        return row.message in (None, finding.message)
    return row.finding in finding.related

"""A backtest's JSON report. The manual describes each field."""

from typing import Literal

from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Gap
from patchgate.core.models.report import BaseReport, Refusal, Report, Versioned


class MergedCommit(Model):
    """A commit on a branch's first-parent line. Its patch is all that it added to that line."""

    commit: str
    parent: str
    subject: str
    date: str

    @property
    def name(self) -> str:
        return f"{self.commit[:8]} {self.subject}"


class JudgedCommit(MergedCommit):
    """A merged commit with its report, or else with the reason why it has none."""

    verdict: Literal["pass", "block", "inconclusive"]
    blocked_by: list[str]
    why: str
    """The one line that best explains the verdict."""
    seconds: float
    """How long the check took. Reused evidence counts for what it took to gather."""
    report: Report | None = None
    refusal: Refusal | None = None

    @property
    def outcome(self) -> Report | Refusal:
        outcome = self.report or self.refusal
        assert outcome is not None
        return outcome


class Backtest(Versioned):
    backtest: str
    created: str
    repository: str
    base: BaseReport
    planned: int
    """How many commits it has to judge. Only an unfinished backtest has fewer in `commits`."""
    shortfall: Gap | None
    """Why that is fewer than were asked for, if it is."""
    commits: list[JudgedCommit]
    """The newest comes first."""

    def list_commits(self, verdict: str) -> list[JudgedCommit]:
        return [commit for commit in self.commits if commit.verdict == verdict]

    @property
    def has_a_verdict(self) -> bool:
        return any(commit.verdict != "inconclusive" for commit in self.commits)

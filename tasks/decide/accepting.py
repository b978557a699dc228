"""Turns a report's findings into the decisions that would lift them, and no others."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from patchgate.core.decisions import Allowance, AllowedDiff, Waiver
from patchgate.core.decisions.rows import Row
from patchgate.core.decisions.writing import locate_decisions, subject
from patchgate.core.errors import UsageError
from patchgate.core.models.evidence import GATES, Finding
from patchgate.core.models.headlines import gate_of, leading_findings, twins
from patchgate.core.models.report import BatchReport, Report, standing
from patchgate.core.settings.loading import settings_on_disk
from patchgate.tasks.gates.guesses import is_a_guess
from patchgate.tasks.gates.suite.decide import WAIVABLE

WHAT_INSTEAD = {
    "ownership": "Keep the patch's paths and links inside the project.",
    "invariants": "Fix the patch, or change the registry on the base branch.",
    "relations": "Fix the patch, change the relation on the base branch, or quarantine a probe.",
    "suite": "Fix the patch. A flaky test belongs in .patchgate/quarantine.json.",
}


@dataclass
class Question:
    """One finding, in all the patches of a batch that the same decision would clear it for."""

    report: Report
    finding: Finding
    patches: list[str] = field(default_factory=list)

    @property
    def can_be_accepted(self) -> bool:
        return can_be_accepted(self.report, self.finding)


def find(report: Report, start: str) -> Finding:
    """A finding by its id, or the start of it."""
    matches = {finding.id: finding for finding in report.findings if finding.id.startswith(start)}
    if start and len(matches) == 1:
        return matches.popitem()[1]
    ids = list(matches) or [finding.id for finding in report.blockers or report.findings]
    raise UsageError(
        "unknown-finding",
        f"Run {report.run} has {len(matches) or 'no'} findings whose id starts with {start!r}.",
        f"Choose from: {', '.join(ids[:20])}." if ids else "Check the run's id.",
    )


def can_be_accepted(report: Report, finding: Finding) -> bool:
    return bool(_rows(report, finding, "-", "-"))


def decisions_for(report: Report, finding: Finding, reason: str, owner: str) -> list[Row]:
    if not finding.blocking and not finding.lifted:
        raise UsageError(
            "cannot-accept", f"{finding.id} is a note, and blocks nothing.", "Leave it out."
        )
    if rows := _rows(report, finding, reason, owner):
        return rows
    gate = gate_of(report, finding)
    raise UsageError(
        "cannot-accept",
        f"No decision lifts {finding.id}, the {gate} gate's {finding.kind} finding.",
        WHAT_INSTEAD.get(gate, "Fix the patch."),
    )


def default_file(repository: str) -> Path:
    if not Path(repository).is_dir():
        raise UsageError(
            "bad-decisions",
            f"The run's repository, {repository}, is not on this machine.",
            "Name the file to write with --decisions.",
        )
    project = Path(repository)
    return locate_decisions(project, settings_on_disk(project).files.manifest)


def questions(batch: BatchReport, decided: Collection[Row]) -> list[Question]:
    """What still blocks: unexplained changes first, and declared ones last."""
    known = {subject(row) for row in decided}
    groups: dict[tuple[str, ...], Question] = {}
    for report in standing(batch.reports):
        for finding in leading_findings(report):
            subjects = [subject(row) for row in _rows(report, finding, "-", "-")]
            if not subjects or not known.issuperset(subjects):
                key = tuple(subjects) or (finding.id, finding.message)
                patches = groups.setdefault(key, Question(report, finding)).patches
                patches += [] if report.patch.name in patches else [report.patch.name]
    return sorted(groups.values(), key=_order)


def _order(question: Question) -> tuple[int, int, str, int, str]:
    finding = question.finding
    urgency = ("unexplained", None, "declared").index(finding.intent)
    gate = GATES.index(gate_of(question.report, finding))
    return urgency, gate, finding.path or "", finding.line or 0, finding.id


def _rows(report: Report, finding: Finding, reason: str, owner: str) -> list[Row]:
    gate = gate_of(report, finding)
    if finding.kind.startswith("quarantine-"):
        return []
    if gate == "ownership" and finding.hunk:
        # The digest of the edit, so that the decision excuses no other edit of the same file.
        return [AllowedDiff(finding=finding.id, reason=reason, now=finding.hunk)]
    if gate == "differential" or (gate == "invariants" and is_a_guess(finding)):
        return [_allowed_diff(finding, reason)]
    # A waiver would clear any change that the rewritten test comes to pin. These clear the test,
    # and are bound to their outcomes.
    changes = [twin for twin in twins(report, finding) if gate_of(report, twin) == "differential"]
    if gate == "assertions" and changes:
        return [_allowed_diff(change, reason) for change in changes]
    if finding.test_id and (gate == "assertions" or finding.kind in WAIVABLE):
        bound = {"finding": finding.id, "message": finding.message}
        return [Waiver(test_id=finding.test_id, reason=reason, **bound)]
    if gate == "diff-coverage" and finding.path and finding.hunk:
        return [Allowance(path=finding.path, hunk=finding.hunk, owner=owner, reason=reason)]
    return []


def _allowed_diff(finding: Finding, reason: str) -> AllowedDiff:
    bound = finding.witness.model_dump(include={"call", "was", "now"}) if finding.witness else {}
    return AllowedDiff(finding=finding.id, reason=reason, **bound)

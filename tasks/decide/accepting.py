"""Turns a report's findings into the decisions that would lift them, and no others."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from patchgate.core.decisions.rows import Row
from patchgate.core.decisions.writing import locate_decisions, subject
from patchgate.core.errors import UsageError
from patchgate.core.models.evidence import Finding
from patchgate.core.models.headlines import gate_of, leading_findings, twins
from patchgate.core.models.report import BatchReport, Report, standing
from patchgate.core.settings.loading import settings_on_disk
from patchgate.tasks.gates import find_gate
from patchgate.tasks.gates.gate import Acceptance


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
    name = gate_of(report, finding)
    gate = find_gate(name)
    raise UsageError(
        "cannot-accept",
        f"No decision lifts {finding.id}, the {name} gate's {finding.kind} finding.",
        gate.if_not_acceptable if gate else "Fix the patch.",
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
    gate = [gate.name for gate in question.report.gates].index(gate_of(question.report, finding))
    return urgency, gate, finding.path or "", finding.line or 0, finding.id


def _rows(report: Report, finding: Finding, reason: str, owner: str) -> list[Row]:
    gate = find_gate(gate_of(report, finding))
    if gate is None or finding.kind.startswith("quarantine-"):
        return []
    return gate.accept(Acceptance(finding, twins(report, finding), reason, owner))

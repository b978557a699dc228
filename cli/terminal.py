"""A report on one screen."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from ..core.evidence import Finding, Gap
from ..core.headlines import all_gaps, headline, leading_findings, place
from ..core.report import EnvironmentReport, Report
from ..core.text import clipped, command, counted, plain
from ..tasks.decide import can_be_accepted

MOST_FINDINGS = 5
MOST_NOTES = 5
MOST_LINES = 6
LINE_WIDTH = 360
COLOURS = {"pass": "green", "block": "red", "inconclusive": "yellow"}


def print_report(report: Report, file: Path | None, store: str | None) -> None:
    sections = (
        _gate_lines(report),
        _blocker_lines(report, store),
        [line for gap in all_gaps(report)[:MOST_FINDINGS] for line in gap_lines(gap)],
        _note_lines(report),
        [_verdict_line(report, file)],
    )
    click.echo("\n\n".join("\n".join(lines) for lines in sections if lines))


def status_word(status: str, width: int = 0) -> str:
    word = (status if status in ("pass", "skipped") else status.upper()).ljust(width)
    return word if os.environ.get("NO_COLOR") else click.style(word, fg=COLOURS.get(status))


def finding_lines(finding: Finding) -> list[str]:
    """The headline, then indented details."""
    first, *details = _lines(headline(finding))
    if finding.witness and finding.witness.origin:
        details.append(finding.witness.origin)
    if finding.intent == "declared":
        details.append(f"declared by {', '.join(finding.declared_by)}")
    elif finding.intent:
        details.append("unexplained: no new test pins this change")
    return [clipped(first, LINE_WIDTH), *(f"  {clipped(line, LINE_WIDTH)}" for line in details)]


def gap_lines(gap: Gap) -> list[str]:
    first, *rest = [clipped(line, LINE_WIDTH) for line in _lines(gap.cause) + _lines(gap.remedy)]
    return [f"Could not judge: {first}", *(f"  {line}" for line in rest)]


def sandbox_lines(environment: EnvironmentReport | None) -> list[str]:
    if not environment or not environment.fallback:
        return []
    missing = f"Isolation missing: {'; '.join(environment.isolation_missing)}."
    return [clipped(environment.fallback, LINE_WIDTH), missing]


def _lines(text: str) -> list[str]:
    lines = [line.rstrip() for line in text.split("\n") if line.strip()] or [""]
    return lines if len(lines) <= MOST_LINES else [lines[0], "...", *lines[2 - MOST_LINES :]]


def _gate_lines(report: Report) -> list[str]:
    width = max(len(gate.status) for gate in report.gates)
    lines = []
    for gate in report.gates:
        reason = clipped(gate.reason.partition("\n")[0], 82 - width)
        status = status_word(gate.status, width if reason else 0)
        lines.append(f"{gate.name:15}{status}  {reason}".rstrip())
    return lines


def _blocker_lines(report: Report, store: str | None) -> list[str]:
    leaders = leading_findings(report)
    lines = [line for f in leaders[:MOST_FINDINGS] for line in _blocker(report, f, store)]
    if len(leaders) > MOST_FINDINGS:
        lines.append(f"... and {len(leaders) - MOST_FINDINGS} more in the JSON report")
    return lines


def _blocker(report: Report, finding: Finding, store: str | None) -> Iterator[str]:
    yield from finding_lines(finding)
    for twin in report.blockers:
        if twin.id in finding.related:
            yield f"  {clipped(f'{place(twin)}  {twin.message}', LINE_WIDTH)}"
    target = [report.run[:8], finding.id, *(["--store", store] if store else [])]
    if finding.witness:
        yield f"  Reproduce: {command('patchgate', 'explain', *target)}"
    if can_be_accepted(report, finding):
        yield f'  Intended?  {command("patchgate", "accept", *target)} --reason "..."'


def _note_lines(report: Report) -> list[str]:
    others = [finding for finding in report.findings if not finding.blocking]
    return [
        *_some([f"Repaired: {repair}" for repair in report.patch.repairs]),
        *_some([f"Allowed: {headline(f)} ({f.lifted})" for f in others if f.lifted]),
        *_some([f"Note: {_note(f)}" for f in others if not f.lifted]),
        *_some([f"Not judged: {what}" for gate in report.gates for what in gate.not_judged]),
        *sandbox_lines(report.environment),
    ]


def _note(finding: Finding) -> str:
    return f"{place(finding)}  {finding.message}".strip()


def _some(notes: Sequence[str]) -> list[str]:
    lines = [clipped(note, LINE_WIDTH) for note in dict.fromkeys(notes)]
    if len(lines) > MOST_NOTES:
        return [*lines[:MOST_NOTES], f"... and {len(lines) - MOST_NOTES} more in the JSON report"]
    return lines


def _verdict_line(report: Report, file: Path | None) -> str:
    said = {
        "pass": "nothing blocks",
        "block": counted(len(leading_findings(report)), "finding"),
        "inconclusive": "nothing blocks, but not everything could be judged",
    }[report.verdict]
    line = f"{status_word(report.verdict).replace('pass', 'PASS')}: {said}. Run {report.run}."
    return f"{line} Report: {plain(str(file))}" if file else line

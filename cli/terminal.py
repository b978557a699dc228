"""A report on one screen."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
from rich.cells import cell_len, set_cell_size

from patchgate.core.models.evidence import Finding, Gap
from patchgate.core.models.headlines import (
    all_gaps,
    headline,
    leading_findings,
    notes,
    provenance,
    twin_headlines,
    verdict_reason,
)
from patchgate.core.models.report import EnvironmentReport, Report
from patchgate.core.text import clipped, command, plain
from patchgate.tasks.decide.accepting import can_be_accepted

ROWS, COLUMNS = 40, 100
MAX_FINDINGS = 5
LINE_WIDTH = 360
COLOURS = {"pass": "green", "block": "red", "inconclusive": "yellow"}
COLOURS |= {"ok": "green", "gap": "red", "note": "yellow"}


class Room(NamedTuple):
    """How many of each thing are shown, in how many lines, of what width."""

    findings: int
    gaps: int
    notes: int
    lines: int = 6
    width: int = LINE_WIDTH


AMPLE = Room(MAX_FINDINGS, gaps=5, notes=5)
# The first that fits is used. Notes give way first, and one finding and one gap always stay.
ROOMS = (
    AMPLE,
    Room(5, 5, 2),
    Room(5, 3, 1),
    Room(4, 2, 1),
    Room(3, 2, 1),
    Room(3, 2, 1, lines=4, width=2 * COLUMNS - 4),
    Room(2, 1, 1, lines=4, width=2 * COLUMNS - 4),
    Room(2, 1, 1, lines=3, width=COLUMNS - 1),
    Room(1, 1, 1, lines=3, width=COLUMNS - 1),
    Room(1, 1, 0, lines=3, width=COLUMNS - 1),
)


def print_report(report: Report, file: Path | None, store: str | None) -> None:
    screens = (_screen(report, file, store, room) for room in ROOMS)
    fitting = next((screen for screen in screens if _rows_taken(screen) <= ROWS), None)
    click.echo(fitting or _screen(report, file, store, ROOMS[-1]))


def status_word(status: str, width: int = 0) -> str:
    word = (status if status in ("pass", "skipped", "ok", "note") else status.upper()).ljust(width)
    return word if os.environ.get("NO_COLOR") else click.style(word, fg=COLOURS.get(status))


def finding_lines(finding: Finding, room: Room = AMPLE) -> list[str]:
    """The headline, then indented details."""
    # A witness's three values share the line, so that `now` is not what gets cut off.
    first, *details = _lines(headline(finding, max((room.width - 60) // 3, 20)), room)
    return _indented(first, [*details, *provenance(finding)], room)


def gap_lines(gap: Gap, room: Room = AMPLE) -> list[str]:
    first, *rest = _lines(gap.cause, room) + _lines(gap.remedy, room)
    return _indented(f"Could not judge: {first}", rest, room)


def sandbox_lines(environment: EnvironmentReport | None, room: Room = AMPLE) -> list[str]:
    if not environment or not environment.fallback:
        return []
    missing = f"Isolation missing: {'; '.join(environment.isolation_missing)}."
    return [_cut(environment.fallback, room.width), _cut(missing, LINE_WIDTH)]


def _screen(report: Report, file: Path | None, store: str | None, room: Room) -> str:
    where = ["--store", store] if store else []
    leaders, gaps, noted = leading_findings(report), all_gaps(report), notes(report)
    more_findings = _more(len(leaders) - room.findings, "finding")
    more_gaps = _more(len(gaps) - room.gaps, "reason")
    more_notes = _more(sum(len(texts[room.notes :]) for texts in noted.values()), "note")
    shown = [f"{label}: {text}" for label, texts in noted.items() for text in texts[: room.notes]]
    blockers = [line for f in leaders[: room.findings] for line in _blocker(report, f, where, room)]
    ending = [_verdict_line(report, file)]
    if more_findings or more_gaps or more_notes or room != AMPLE:
        whole = command("patchgate", "show", report.run[:8], "--json", *where)
        ending.insert(0, f"In full: {whole}")
    sections = (
        _gate_lines(report),
        blockers + more_findings,
        [line for gap in gaps[: room.gaps] for line in gap_lines(gap, room)] + more_gaps,
        [_cut(note, room.width) for note in shown]
        + more_notes
        + sandbox_lines(report.environment, room),
        ending,
    )
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _rows_taken(screen: str) -> int:
    return sum(-(-cell_len(line) // COLUMNS) or 1 for line in click.unstyle(screen).split("\n"))


def _more(count: int, noun: str) -> list[str]:
    return [f"... and {count} more {noun}{'s' * (count > 1)}"] if count > 0 else []


def _cut(text: str, width: int) -> str:
    """By columns, of which one character may take two."""
    text = clipped(text, width)
    return text if cell_len(text) <= width else f"{set_cell_size(text, width - 3)}..."


def _lines(text: str, room: Room) -> list[str]:
    lines = [line.rstrip() for line in text.split("\n") if line.strip()] or [""]
    return lines if len(lines) <= room.lines else [lines[0], "...", *lines[2 - room.lines :]]


def _indented(first: str, rest: list[str], room: Room) -> list[str]:
    return [_cut(line, room.width) for line in (first, *(f"  {line}" for line in rest))]


def _gate_lines(report: Report) -> list[str]:
    width = max(len(gate.status) for gate in report.gates)
    lines = []
    for gate in report.gates:
        reason = _cut(gate.reason.partition("\n")[0], 82 - width)
        status = status_word(gate.status, width if reason else 0)
        lines.append(f"{gate.name:15}{status}  {reason}".rstrip())
    return lines


def _blocker(report: Report, finding: Finding, where: list[str], room: Room) -> Iterator[str]:
    yield from finding_lines(finding, room)
    twins, most = twin_headlines(report, finding), room.lines // 2
    for line in twins[:most] + _more(len(twins) - most, "test"):
        yield _cut(f"  {line}", room.width)
    target = [report.run[:8], finding.id, *where]
    if finding.witness:
        yield f"  Reproduce: {command('patchgate', 'explain', *target)}"
    if can_be_accepted(report, finding):
        yield f'  Intended?  {command("patchgate", "accept", *target)} --reason "..."'


def _verdict_line(report: Report, file: Path | None) -> str:
    word = status_word(report.verdict).replace("pass", "PASS")
    line = f"{word}: {verdict_reason(report)}. Run {report.run}."
    return f"{line} Report: {plain(str(file))}" if file else line

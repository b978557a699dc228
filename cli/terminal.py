"""A report on one screen: what blocks, what changed on purpose, and how the rest was tested."""

import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import click
from rich.cells import cell_len, set_cell_size

from patchgate.core.models.evidence import Finding, Gap
from patchgate.core.models.headlines import (
    collect_gaps,
    collect_notes,
    describe_provenance,
    describe_related_blockers,
    explain_verdict,
    format_headline,
    list_intended_changes,
    list_leading_findings,
    name_declaring_tests,
)
from patchgate.core.models.report import EnvironmentReport, Report
from patchgate.core.text import clip, escape_line, format_command, format_count

ROWS, COLUMNS = 40, 100
MAX_FINDINGS = 5
LINE_WIDTH = 360
COLOURS = {"pass": "green", "block": "red", "inconclusive": "yellow"}
COLOURS |= {"ok": "green", "gap": "red", "note": "yellow"}


class Room(NamedTuple):
    """How many findings, gaps and notes are shown, and how many lines of what width each gets."""

    findings: int
    gaps: int
    notes: int
    lines: int = 6
    width: int = LINE_WIDTH


AMPLE = Room(findings=MAX_FINDINGS, gaps=5, notes=5)
ONE_ROW, TWO_ROWS = COLUMNS - 1, 2 * COLUMNS - 4
# The first that fits is used. Notes give way first, and one finding and one gap always stay.
ROOMS = (
    AMPLE,
    Room(findings=5, gaps=5, notes=2),
    Room(findings=5, gaps=3, notes=1),
    Room(findings=4, gaps=2, notes=1),
    Room(findings=3, gaps=2, notes=1),
    Room(findings=3, gaps=2, notes=1, lines=4, width=TWO_ROWS),
    Room(findings=2, gaps=1, notes=1, lines=4, width=TWO_ROWS),
    Room(findings=1, gaps=1, notes=1, lines=4, width=TWO_ROWS),
    Room(findings=1, gaps=1, notes=1, lines=3, width=ONE_ROW),
    Room(findings=1, gaps=1, notes=0, lines=3, width=ONE_ROW),
)


def print_report(report: Report, file: Path | None, store: str | None) -> None:
    """Print as much of the report as fits on one screen."""
    screens = (_render_screen(report, file, store, room) for room in ROOMS)
    fitting = next((screen for screen in screens if _count_rows(screen) <= ROWS), None)
    click.echo(fitting or _render_screen(report, file, store, ROOMS[-1]))


def join_sections(sections: Iterable[list[str]]) -> str:
    """Join lists of lines, with a blank line between each two that are not empty."""
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def format_status(status: str, width: int = 0) -> str:
    """Pad and colour a status. Those that need attention are written in capitals."""
    word = (status if status in ("pass", "skipped", "ok", "note") else status.upper()).ljust(width)
    return word if os.environ.get("NO_COLOR") else click.style(word, fg=COLOURS.get(status))


def format_finding(finding: Finding, room: Room = AMPLE) -> list[str]:
    """Return the finding's headline, followed by its indented details."""
    first, *details = _split_lines(_fit_headline(finding, room), room)
    return _indent_details(first, [*details, *describe_provenance(finding)], room)


def format_gap(gap: Gap, room: Room = AMPLE) -> list[str]:
    first, *rest = _split_lines(gap.cause, room) + _split_lines(gap.remedy, room)
    return _indent_details(f"Could not judge: {first}", rest, room)


def format_fallback(environment: EnvironmentReport | None, room: Room = AMPLE) -> list[str]:
    if not environment or not environment.fallback:
        return []
    missing = f"Isolation missing: {'; '.join(environment.isolation_missing)}."
    return [_cut(environment.fallback, room.width), _cut(missing, LINE_WIDTH)]


def _render_screen(report: Report, file: Path | None, store: str | None, room: Room) -> str:
    store_flag = ["--store", store] if store else []
    leaders, gaps, noted = (
        list_leading_findings(report),
        collect_gaps(report),
        collect_notes(report),
    )
    more_findings = _mention_rest(len(leaders) - room.findings, "finding")
    more_gaps = _mention_rest(len(gaps) - room.gaps, "reason")
    more_notes = _mention_rest(sum(len(texts[room.notes :]) for texts in noted.values()), "note")
    shown = [f"{label}: {text}" for label, texts in noted.items() for text in texts[: room.notes]]
    blockers = [
        line
        for finding in leaders[: room.findings]
        for line in _render_blocker(report, finding, store_flag, room)
    ]
    intended = list_intended_changes(report)
    more_intended = _mention_rest(len(intended) - room.findings, "intended change")
    on_purpose = [line for one in intended[: room.findings] for line in _render_intended(one, room)]
    ending = [_render_verdict(report, file)]
    if more_findings or more_intended or more_gaps or more_notes or room != AMPLE:
        whole = format_command("patchgate", "show", report.run[:8], "--json", *store_flag)
        ending.insert(0, f"In full: {whole}")
    sections = (
        blockers + more_findings,
        on_purpose + more_intended,
        [line for gap in gaps[: room.gaps] for line in format_gap(gap, room)] + more_gaps,
        _render_gates(report),
        [_cut(note, room.width) for note in shown]
        + more_notes
        + format_fallback(report.environment, room),
        ending,
    )
    return join_sections(sections)


def _fit_headline(finding: Finding, room: Room) -> str:
    """A witness's three values share the line, so that `now` is not what gets cut off."""
    value_width = max((room.width - 60) // 3, 20)
    headline = format_headline(finding, value_width)
    has_wide_characters = cell_len(headline) > max(len(headline), room.width)
    return format_headline(finding, value_width // 2) if has_wide_characters else headline


def _count_rows(screen: str) -> int:
    lines = click.unstyle(screen).split("\n")
    return sum(max(1, math.ceil(cell_len(line) / COLUMNS)) for line in lines)


def _mention_rest(count: int, noun: str) -> list[str]:
    return [f"... and {format_count(count, f'more {noun}')}"] if count > 0 else []


def _cut(text: str, width: int) -> str:
    """Cut the text to a number of columns. One character may take two of them."""
    text = clip(text, width)
    return text if cell_len(text) <= width else f"{set_cell_size(text, width - 3)}..."


def _split_lines(text: str, room: Room) -> list[str]:
    """Split the text into lines. If there are too many, keep the first and the last ones."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip()] or [""]
    return lines if len(lines) <= room.lines else [lines[0], "...", *lines[2 - room.lines :]]


def _indent_details(first: str, rest: list[str], room: Room) -> list[str]:
    return [_cut(line, room.width) for line in (first, *(f"  {line}" for line in rest))]


def _render_gates(report: Report) -> list[str]:
    name_width = max(len(gate.name) for gate in report.gates) + 2
    width = max(len(gate.status) for gate in report.gates)
    lines = []
    for gate in report.gates:
        reason = _cut(gate.reason.partition("\n")[0], ONE_ROW - name_width - width - 2)
        status = format_status(gate.status, width if reason else 0)
        lines.append(f"{gate.name:{name_width}}{status}  {reason}".rstrip())
    return lines


def _render_blocker(
    report: Report, finding: Finding, store_flag: list[str], room: Room
) -> Iterator[str]:
    yield from format_finding(finding, room)
    related, limit = describe_related_blockers(report, finding), room.lines // 2
    for line in related[:limit] + _mention_rest(len(related) - limit, "test"):
        yield _cut(f"  {line}", room.width)
    target = [report.run[:8], finding.id, *store_flag]
    if finding.witness:
        yield f"  Reproduce: {format_command('patchgate', 'explain', *target)}"
    elif finding.example:
        yield f"  Start a test: {format_command('patchgate', 'explain', *target, '--as-test')}"
    if finding.id in report.acceptable:
        yield f'  Intended?  {format_command("patchgate", "accept", *target)} --reason "..."'


def _render_intended(finding: Finding, room: Room) -> list[str]:
    headline = _fit_headline(finding, room).partition("\n")[0]
    return _indent_details(f"Intended: {headline}", [name_declaring_tests(finding)], room)


def _render_verdict(report: Report, file: Path | None) -> str:
    word = format_status(report.verdict).replace("pass", "PASS")
    line = f"{word}: {explain_verdict(report)}. Run {report.run}."
    line += "" if report.is_merge_verdict else " It is no merge verdict."
    return f"{line} Report: {escape_line(str(file))}" if file else line

"""Lays a patch out in panels: a stretch of the diff, and beside it what the gates said of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from patchgate.core.models.evidence import Finding
from patchgate.core.models.report import HunkReport
from patchgate.tasks.report.views.diff_rows import Change, Row, sections

MAX_FILES = 200
MAX_ROWS = 10_000
MAX_ROWS_OF_A_FILE = 1500
MAX_LINES_UNFOLDED = 300


@dataclass
class Panel:
    rows: list[Row]
    follows_a_gap: bool = False
    hunks: list[HunkReport] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @cached_property
    def span(self) -> tuple[int, int]:
        return self.rows[0].near, self.rows[-1].near

    def distance(self, line: int) -> int:
        return max(self.span[0] - line, line - self.span[1], 0)


@dataclass
class Sheet:
    """One changed file."""

    change: Change
    panels: list[Panel]
    added: int
    removed: int
    rows_left_out: int
    marks: dict[int, str]
    """What the suite left out, by line of the new file."""
    rest: Panel
    """What was said of the file, but of no row that is shown."""

    @property
    def has_evidence(self) -> bool:
        return any(panel.hunks or panel.findings for panel in (*self.panels, self.rest))

    @property
    def starts_folded(self) -> bool:
        return self.added + self.removed > MAX_LINES_UNFOLDED and not self.has_evidence


def lay_out(
    changes: Sequence[Change], hunks: Sequence[HunkReport], findings: Sequence[Finding]
) -> list[Sheet]:
    """Files with findings come first, so that the limits cut the others."""
    hunks_in, findings_in = defaultdict(list), defaultdict(list)
    for hunk in hunks:
        hunks_in[hunk.path].append(hunk)
    for finding in findings:
        findings_in[finding.path].append(finding)

    def urgency(change: Change) -> tuple[bool, bool]:
        own = findings_in[change.path]
        return not any(finding.blocking for finding in own), not own

    sheets, room = [], MAX_ROWS
    for change in sorted(changes, key=urgency)[:MAX_FILES]:
        most = min(room, MAX_ROWS_OF_A_FILE)
        sheets.append(_sheet(change, hunks_in[change.path], findings_in[change.path], most))
        room -= sum(len(panel.rows) for panel in sheets[-1].panels)
    return sheets


def _sheet(change: Change, hunks: list[HunkReport], findings: list[Finding], room: int) -> Sheet:
    starts, ends = {h.first_line for h in hunks}, {h.last_line for h in hunks}
    whole = [panel for rows in sections(change) for panel in _split(rows, starts, ends)]
    kinds = [row.kind for panel in whole for row in panel.rows]
    panels = _fitting(whole, {finding.line for finding in findings if finding.line}, room)
    left_out = len(kinds) - sum(len(panel.rows) for panel in panels)
    rest = Panel([])

    def nearest(line: int | None) -> Panel:
        if not line or not panels:
            return rest
        # A removed row is near the line after it, which may open the next panel.
        best = min(reversed(panels), key=lambda panel: panel.distance(line))
        return rest if left_out and best.distance(line) else best

    for hunk in hunks:
        reached = [
            p for p in panels if p.span[0] <= hunk.last_line and hunk.first_line <= p.span[1]
        ]
        for panel in reached or ([] if left_out else [nearest(hunk.first_line)]):
            panel.hunks.append(hunk)
    for finding in findings:
        nearest(finding.line).findings.append(finding)
    counts = kinds.count("added"), kinds.count("removed")
    return Sheet(change, panels, *counts, left_out, _marks(hunks), rest)


def _split(rows: list[Row], starts: set[int], ends: set[int]) -> Iterator[Panel]:
    """Before each hunk but the first, so that a verdict stands level with its lines."""

    def closes_a_paragraph(row: Row) -> bool:
        return row.new in ends or (row.kind != "removed" and not row.text.strip())

    cuts = [at for at, row in enumerate(rows) if row.new in starts][1:]
    begin = 0
    for cut in cuts:
        while cut > begin + 1 and not closes_a_paragraph(rows[cut - 1]):
            cut -= 1
        yield Panel(rows[begin:cut], follows_a_gap=not begin)
        begin = cut
    yield Panel(rows[begin:], follows_a_gap=not begin)


def _fitting(panels: list[Panel], lines: set[int], room: int) -> list[Panel]:
    """Those with a finding have the first claim on the room."""
    kept = {}
    for at, panel in sorted(enumerate(panels), key=lambda one: all(map(one[1].distance, lines))):
        if rows := panel.rows[:room]:
            kept[at] = Panel(rows, panel.follows_a_gap)
            room -= len(rows)
    return [kept[at] for at in sorted(kept)]


def _marks(hunks: Sequence[HunkReport]) -> dict[int, str]:
    missing = [item.partition("->") for hunk in hunks for item in hunk.missing]
    branches = {int(line): "branch not taken" for line, arrow, _ in missing if arrow}
    return branches | {int(line): "not run" for line, arrow, _ in missing if not arrow}

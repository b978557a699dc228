"""Lays a patch out in panels: a stretch of the diff, and beside it what the gates said of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from patchgate.core.models.evidence import Finding
from patchgate.core.models.report import HunkReport
from patchgate.tasks.report.views.diff_rows import ChangedFile, DiffRow, split_into_sections

MAX_FILES = 200
MAX_ROWS = 10_000
MAX_ROWS_PER_FILE = 1500
MAX_LINES_UNFOLDED = 300


@dataclass
class Panel:
    rows: list[DiffRow]
    follows_a_gap: bool = False
    hunks: list[HunkReport] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first and the last line of the new file that the panel shows."""
        return self.rows[0].near, self.rows[-1].near

    def distance(self, line: int) -> int:
        return max(self.span[0] - line, line - self.span[1], 0)


@dataclass
class FileLayout:
    """One changed file, as the page shows it."""

    change: ChangedFile
    panels: list[Panel]
    added: int
    removed: int
    rows_left_out: int
    marks: dict[int, str]
    """What the suite did not run, by line of the new file."""
    rest: Panel
    """The hunks and findings of this file that belong to no row that is shown."""

    @property
    def has_evidence(self) -> bool:
        return any(panel.hunks or panel.findings for panel in (*self.panels, self.rest))

    @property
    def starts_folded(self) -> bool:
        return self.added + self.removed > MAX_LINES_UNFOLDED and not self.has_evidence


def lay_out(
    changes: Sequence[ChangedFile], hunks: Sequence[HunkReport], findings: Sequence[Finding]
) -> list[FileLayout]:
    """Lay out the files, starting with those that have findings, so that the limits cut others."""
    hunks_in, findings_in = defaultdict(list), defaultdict(list)
    for hunk in hunks:
        hunks_in[hunk.path].append(hunk)
    for finding in findings:
        findings_in[finding.path].append(finding)

    def rank(change: ChangedFile) -> tuple[bool, bool]:
        own = findings_in[change.path]
        return not any(finding.blocking for finding in own), not own

    layouts, room = [], MAX_ROWS
    for change in sorted(changes, key=rank)[:MAX_FILES]:
        allowed = min(room, MAX_ROWS_PER_FILE)
        layouts.append(
            _lay_out_file(change, hunks_in[change.path], findings_in[change.path], allowed)
        )
        room -= sum(len(panel.rows) for panel in layouts[-1].panels)
    return layouts


def _lay_out_file(
    change: ChangedFile, hunks: list[HunkReport], findings: list[Finding], room: int
) -> FileLayout:
    starts, ends = {h.first_line for h in hunks}, {h.last_line for h in hunks}
    whole = [
        panel
        for rows in split_into_sections(change)
        for panel in _split_at_hunks(rows, starts, ends)
    ]
    kinds = [row.kind for panel in whole for row in panel.rows]
    panels = _fit_into_room(whole, {finding.line for finding in findings if finding.line}, room)
    left_out = len(kinds) - sum(len(panel.rows) for panel in panels)
    rest = Panel([])

    def find_nearest(line: int | None) -> Panel:
        if not line or not panels:
            return rest
        # A removed row is near the line after it, which may open the next panel.
        best = min(reversed(panels), key=lambda panel: panel.distance(line))
        return rest if left_out and best.distance(line) else best

    for hunk in hunks:
        reached = [
            p for p in panels if p.span[0] <= hunk.last_line and hunk.first_line <= p.span[1]
        ]
        for panel in reached or ([] if left_out else [find_nearest(hunk.first_line)]):
            panel.hunks.append(hunk)
    for finding in findings:
        find_nearest(finding.line).findings.append(finding)
    return FileLayout(
        change=change,
        panels=panels,
        added=kinds.count("added"),
        removed=kinds.count("removed"),
        rows_left_out=left_out,
        marks=_mark_unrun_lines(hunks),
        rest=rest,
    )


def _split_at_hunks(rows: list[DiffRow], starts: set[int], ends: set[int]) -> Iterator[Panel]:
    """Start a new panel at each hunk but the first, so that its verdict is beside its lines."""

    def closes_a_paragraph(row: DiffRow) -> bool:
        return row.new in ends or (row.kind != "removed" and not row.text.strip())

    cuts = [at for at, row in enumerate(rows) if row.new in starts][1:]
    begin = 0
    for cut in cuts:
        # Move the cut up, so that comments and removed lines stay with the hunk that they precede.
        while cut > begin + 1 and not closes_a_paragraph(rows[cut - 1]):
            cut -= 1
        yield Panel(rows[begin:cut], follows_a_gap=not begin)
        begin = cut
    yield Panel(rows[begin:], follows_a_gap=not begin)


def _fit_into_room(panels: list[Panel], lines: set[int], room: int) -> list[Panel]:
    """Keep at most `room` rows. Panels that hold one of the findings' `lines` get them first."""

    def lacks_a_finding(at: int) -> bool:
        return all(panels[at].distance(line) > 0 for line in lines)

    kept = {}
    for at in sorted(range(len(panels)), key=lacks_a_finding):
        panel = panels[at]
        if rows := panel.rows[:room]:
            kept[at] = Panel(rows, panel.follows_a_gap)
            room -= len(rows)
    return [kept[at] for at in sorted(kept)]


def _mark_unrun_lines(hunks: Sequence[HunkReport]) -> dict[int, str]:
    missing = [item.partition("->") for hunk in hunks for item in hunk.missing]
    branches = {int(line): "branch not taken" for line, arrow, _ in missing if arrow}
    return branches | {int(line): "not run" for line, arrow, _ in missing if not arrow}

"""A batch's verdicts as a table."""

from collections import Counter
from pathlib import Path

import click

from ..core.evidence import Gap
from ..core.headlines import all_gaps, verdict_rows
from ..core.report import BatchReport
from ..core.text import clipped, command, counted, plain
from .terminal import MOST_FINDINGS, gap_lines, sandbox_lines, status_word

WIDTHS = {"patch": 48, "verdict": 12, "run": 8, "gate": 13, "evidence": 240}


def print_batch(batch: BatchReport, file: Path | None, store: str | None) -> None:
    gaps = [Gap(cause=r.cause, remedy=r.remedy) for r in batch.refused]
    gaps += dict.fromkeys(gap for report in batch.reports for gap in all_gaps(report))
    sections = (
        _table_lines(batch),
        [line for gap in gaps[:MOST_FINDINGS] for line in gap_lines(gap)],
        [*_reuse_lines(batch), *sandbox_lines(batch.environment)],
        _summary_lines(batch, file, store),
    )
    click.echo("\n\n".join("\n".join(lines) for lines in sections if lines))


def _table_lines(batch: BatchReport) -> list[str]:
    rows = [
        {name: clipped(row[name], WIDTHS[name]) for name in WIDTHS} for row in verdict_rows(batch)
    ]
    widths = {name: max([len(name), *(len(row[name]) for row in rows)]) for name in WIDTHS}
    lines = ["  ".join(name.ljust(widths[name]) for name in WIDTHS)]
    for row in rows:
        cells = {name: cell.ljust(widths[name]) for name, cell in row.items()}
        cells["verdict"] = status_word(row["verdict"], widths["verdict"])
        lines.append("  ".join(cells.values()))
    return [line.rstrip() for line in lines]


def _reuse_lines(batch: BatchReport) -> list[str]:
    if not batch.baseline or not batch.environment:
        return []
    baseline = "reused" if batch.baseline.reused else "frozen"
    built = "reused" if batch.environment.reused else "built"
    noun = "Image" if batch.environment.image else "Local environment"
    return [f"Baseline {batch.baseline.id[:12]} {baseline}. {noun} {built}."]


def _summary_lines(batch: BatchReport, file: Path | None, store: str | None) -> list[str]:
    verdicts = Counter(row["verdict"] for row in verdict_rows(batch))
    tally = ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))
    summary = f"{counted(verdicts.total(), 'candidate')}: {tally}. Batch {batch.batch}."
    lines = [f"{summary} Report: {plain(str(file))}" if file else summary]
    if verdicts["block"]:
        where = ["--store", store] if store else []
        lines.append(f"Review the findings: {command('patchgate', 'review', batch.batch, *where)}")
    return lines

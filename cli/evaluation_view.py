"""An eval on one screen."""

from pathlib import Path

import click

from patchgate.cli.table import table_lines
from patchgate.cli.terminal import LINE_WIDTH, gap_lines
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.text import clipped, plain
from patchgate.tasks.report.views import evaluation as views

MAX_ROWS = 20
MAX_CHANGES = 5


def print_evaluation(found: Evaluation, file: Path | None) -> None:
    rows = views.scenario_rows(found)
    table = table_lines(rows[:MAX_ROWS])
    if len(rows) > MAX_ROWS:
        table.append(f"... and {len(rows) - MAX_ROWS} more in the JSON report")
    last = f"{views.verdict_words(found).upper()}: {views.tally(found)}. Eval {found.evaluation}."
    sections = (
        table,
        [clipped(line, LINE_WIDTH) for line in views.change_lines(found)[:MAX_CHANGES]],
        [clipped(line, LINE_WIDTH) for line in views.summary_lines(found)],
        [line for gap in found.gaps for line in gap_lines(gap)],
        [f"Note: {clipped(note, LINE_WIDTH)}" for note in found.notes],
        [f"{last} Report: {plain(str(file))}" if file else last],
    )
    click.echo("\n\n".join("\n".join(lines) for lines in sections if lines))

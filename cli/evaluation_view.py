"""An eval on one screen."""

from pathlib import Path

import click

from patchgate.cli.table import table_lines
from patchgate.cli.terminal import LINE_WIDTH, gap_lines, join_sections
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.text import clipped, plain
from patchgate.tasks.report.views import evaluation as views

MAX_ROWS = 20
MAX_CHANGES = 5


def print_evaluation(evaluation: Evaluation, file: Path | None) -> None:
    rows = views.scenario_rows(evaluation)
    table = table_lines(rows[:MAX_ROWS])
    if len(rows) > MAX_ROWS:
        table.append(f"... and {len(rows) - MAX_ROWS} more in the JSON report")
    verdict = views.verdict_words(evaluation).upper()
    last = f"{verdict}: {views.tally(evaluation)}. Eval {evaluation.evaluation}."
    sections = (
        table,
        [clipped(line, LINE_WIDTH) for line in views.change_lines(evaluation)[:MAX_CHANGES]],
        [clipped(line, LINE_WIDTH) for line in views.summary_lines(evaluation)],
        [line for gap in evaluation.gaps for line in gap_lines(gap)],
        [f"Note: {clipped(note, LINE_WIDTH)}" for note in evaluation.notes],
        [f"{last} Report: {plain(str(file))}" if file else last],
    )
    click.echo(join_sections(sections))

"""An eval on one screen."""

from pathlib import Path

import click

from patchgate.cli.table import format_table
from patchgate.cli.terminal import LINE_WIDTH, format_gap, join_sections
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.text import clip, escape_line
from patchgate.tasks.report.views import evaluation as views

MAX_ROWS = 20
MAX_CHANGES = 5


def print_evaluation(evaluation: Evaluation, file: Path | None) -> None:
    rows = views.build_scenario_rows(evaluation)
    table = format_table(rows[:MAX_ROWS])
    if len(rows) > MAX_ROWS:
        table.append(f"... and {len(rows) - MAX_ROWS} more in the JSON report")
    verdict = views.describe_verdict(evaluation).upper()
    last = f"{verdict}: {views.summarize_scenarios(evaluation)}. Eval {evaluation.evaluation}."
    sections = (
        table,
        [clip(line, LINE_WIDTH) for line in views.describe_changes(evaluation)[:MAX_CHANGES]],
        [clip(line, LINE_WIDTH) for line in views.describe_arms(evaluation)],
        [line for gap in evaluation.gaps for line in format_gap(gap)],
        [f"Note: {clip(note, LINE_WIDTH)}" for note in evaluation.notes],
        [f"{last} Report: {escape_line(str(file))}" if file else last],
    )
    click.echo(join_sections(sections))

"""A calibration in the terminal."""

from pathlib import Path
from textwrap import indent

import click

from patchgate.cli.table import format_table
from patchgate.cli.terminal import LINE_WIDTH, format_gap, join_sections
from patchgate.core.models.calibration import Calibration
from patchgate.core.text import clip, escape_block, escape_line, format_command
from patchgate.tasks.report.views import calibration as views

MAX_DIFF_LINES = 40


def print_calibration(calibration: Calibration, file: Path | None, store: str | None) -> None:
    store_flag = ["--store", store] if store else []
    misjudged = []
    for one in calibration.patches:
        if not one.is_misjudged:
            continue
        lines = escape_block(one.diff or "").splitlines()
        if len(lines) > MAX_DIFF_LINES:
            whole = format_command("patchgate", "show", one.run[:8], "--patch", *store_flag)
            lines = [*lines[:MAX_DIFF_LINES], f"... the whole: {whole}"]
        heading = clip(views.describe_misjudged(one), LINE_WIDTH)
        misjudged.append([heading, *(indent(line, "    ") for line in lines)])
    last = f"{calibration.verdict.upper()}. Calibration {calibration.calibration}."
    sections = (
        *misjudged,
        format_table(views.build_kind_rows(calibration)),
        format_table(views.build_gate_rows(calibration)),
        ["Rates come with their 95% Wilson interval.", *views.describe_rates(calibration)],
        views.describe_drift(calibration),
        [line for gap in calibration.gaps for line in format_gap(gap)],
        [*calibration.failures, f"{last} Report: {escape_line(str(file))}" if file else last],
    )
    click.echo(join_sections(sections))

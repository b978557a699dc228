"""A calibration in the terminal."""

from pathlib import Path
from textwrap import indent

import click

from patchgate.cli.table import table_lines
from patchgate.cli.terminal import LINE_WIDTH, gap_lines
from patchgate.core.models.calibration import Calibration
from patchgate.core.text import block, clipped, command, plain
from patchgate.tasks.report.views import calibration as views

MAX_DIFF_LINES = 40


def print_calibration(found: Calibration, file: Path | None, store: str | None) -> None:
    where = ["--store", store] if store else []
    misjudged = []
    for one in (one for one in found.patches if one.is_misjudged):
        lines = block(one.diff or "").splitlines()
        if len(lines) > MAX_DIFF_LINES:
            whole = command("patchgate", "show", one.run[:8], "--patch", *where)
            lines = [*lines[:MAX_DIFF_LINES], f"... the whole: {whole}"]
        heading = clipped(views.what_happened(one), LINE_WIDTH)
        misjudged.append([heading, *(indent(line, "    ") for line in lines)])
    last = f"{found.verdict.upper()}. Calibration {found.calibration}."
    sections = (
        *misjudged,
        table_lines(views.kind_rows(found)),
        table_lines(views.gate_rows(found)),
        ["Rates come with their 95% Wilson interval.", *views.summary_lines(found)],
        views.drift_lines(found),
        [line for gap in found.gaps for line in gap_lines(gap)],
        [*found.failures, f"{last} Report: {plain(str(file))}" if file else last],
    )
    click.echo("\n\n".join("\n".join(lines) for lines in sections if lines))

"""A backtest in the terminal."""

from pathlib import Path

import click

from patchgate.cli.table import format_table
from patchgate.cli.terminal import TWO_ROWS, format_gap, join_sections
from patchgate.core.models.backtest import Backtest
from patchgate.core.text import clip, escape_line, format_command
from patchgate.tasks.report.views import backtest as views

MAX_GAPS = 3


def print_backtest(backtest: Backtest, page: Path | None, store: str | None) -> None:
    store_flag = ["--store", store] if store else []
    make_page = format_command(
        "patchgate", "show", backtest.backtest, "--format", "html", *store_flag
    )
    ending = [
        f"One commit in full: {format_command('patchgate', 'show', 'RUN', *store_flag)}",
        f"Page: {escape_line(str(page))}" if page else f"As a page: {make_page} > backtest.html",
        f"{views.summarize_backtest(backtest)}. Backtest {backtest.backtest}.",
    ]
    sections = (
        _format_commits(backtest),
        [
            line
            for gap in views.list_commonest_gaps(backtest)[:MAX_GAPS]
            for line in format_gap(gap)
        ],
        [escape_line(line) for line in views.describe_totals(backtest)],
        ending,
    )
    click.echo(join_sections(sections))


def _format_commits(backtest: Backtest) -> list[str]:
    """Return the table, with the reason on a line of its own under each commit that has one."""
    if not backtest.commits:
        return []
    heading, *rows = format_table(views.build_commit_rows(backtest))
    lines = [heading]
    for row, commit in zip(rows, backtest.commits, strict=True):
        lines.append(row)
        if reason := views.explain_commit(commit):
            lines.append(clip(f"    {reason}", TWO_ROWS))
    return lines

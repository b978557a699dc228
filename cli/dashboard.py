"""`patchgate dashboard`: the store's history as one HTML page."""

from pathlib import Path

import click

from patchgate.cli.options import store_option
from patchgate.cli.report_file import write_text
from patchgate.core.text import escape_line


@click.command(short_help="Write the store's history as an HTML page.")
@click.argument("file", default="dashboard.html", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=500,
    metavar="N",
    help="The newest runs to cover. Default: 500.",
)
@store_option
def dashboard(file: Path, limit: int, store: str | None) -> None:
    """Write one self-contained page of verdicts, blocks, durations, calibrations and quarantine."""
    from patchgate.cli.dashboard_page import render_dashboard
    from patchgate.core.store import open_store

    write_text(file, render_dashboard(open_store(store, create=False), limit))
    click.echo(f"Wrote {escape_line(str(file))}.")

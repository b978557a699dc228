"""`patchgate show`: a stored run, batch, calibration or eval."""

import sys
from typing import TYPE_CHECKING

import click

from patchgate.cli.options import store_option
from patchgate.cli.view_files import BATCH_FORMATS, FORMATS, one_patch_only
from patchgate.core.errors import UsageError
from patchgate.core.text import block

if TYPE_CHECKING:
    from patchgate.core.models.evaluation import Evaluation


@click.command(short_help="Show a stored run, its patch or its agent's log.")
@click.argument("run")
@click.option("--patch", is_flag=True, help="Print the run's patch, for `git apply`.")
@click.option("--log", is_flag=True, help="Print what its agent or model said.")
@click.option("--json", "as_json", is_flag=True, help="Print the JSON report.")
@click.option("--format", type=click.Choice(list(FORMATS)), help="Print the report in this form.")
@store_option
def show(
    run: str, patch: bool, log: bool, as_json: bool, format: str | None, store: str | None
) -> None:
    """Show a run, a batch, a calibration or an eval again, by its id or the start of it."""
    if patch + log + as_json + bool(format) > 1:
        raise click.UsageError("Give only one of --patch, --log, --json and --format.")

    from patchgate.cli.batch_table import print_batch
    from patchgate.cli.report_file import as_text
    from patchgate.cli.terminal import print_report
    from patchgate.core.store import open_store, runs
    from patchgate.tasks.report.formats import batch_view, report_view
    from patchgate.tasks.submit.job import JobRef, patch_text

    opened = open_store(store, create=False)
    if log:
        click.echo(block(runs.load_log(opened, run).rstrip("\n")))
    elif patch:
        data = patch_text(opened, runs.load_report(opened, run))
        click.echo(block(data.decode(errors="replace")) if sys.stdout.isatty() else data, nl=False)
    elif runs.holds(opened, "calibration", run):
        from patchgate.cli.calibration_view import print_calibration

        if format:
            raise click.UsageError(f"{run} is a calibration, which has no --format. Use --json.")
        found = runs.load_calibration(opened, run)
        click.echo(as_text(found), nl=False) if as_json else print_calibration(found, None, store)
    elif runs.holds(opened, "eval", run):
        _show_evaluation(runs.load_evaluation(opened, run), as_json, format)
    elif format and runs.holds(opened, "batch", run):
        if format not in BATCH_FORMATS:
            raise one_patch_only(format)
        click.echo(batch_view(format, runs.load_batch(opened, run)).encode(), nl=False)
    elif runs.holds(opened, "batch", run):
        batch = runs.load_batch(opened, run)
        click.echo(as_text(batch), nl=False) if as_json else print_batch(batch, None, store)
    elif (
        not runs.holds(opened, "run", run)
        and run.isalnum()
        and JobRef(store_url=opened.url, id=run).exists()
    ):
        remedy = f"If it is a batch that is no longer running: patchgate batch --resume {run}"
        raise UsageError("unknown-run", f"{run} is unfinished, so it has no report.", remedy)
    elif format:
        # As bytes, because each format is UTF-8 whatever the terminal is.
        click.echo(report_view(format, runs.load_report(opened, run), opened).encode(), nl=False)
    else:
        report = runs.load_report(opened, run)
        click.echo(as_text(report), nl=False) if as_json else print_report(report, None, store)


def _show_evaluation(found: "Evaluation", as_json: bool, format: str | None) -> None:
    from patchgate.cli.evaluation_view import print_evaluation
    from patchgate.cli.report_file import as_text
    from patchgate.tasks.report.views.evaluation import evaluation_markdown

    if format not in (None, "markdown"):
        raise click.UsageError(f"An eval has no {format} view. Use --format markdown, or --json.")
    if format or as_json:
        click.echo((evaluation_markdown(found) if format else as_text(found)).encode(), nl=False)
    else:
        print_evaluation(found, None)

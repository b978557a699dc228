"""`patchgate show`: a stored run, batch, backtest, calibration or eval."""

import sys
from typing import TYPE_CHECKING

import click

from patchgate.cli.options import store_option
from patchgate.cli.report_file import render_json
from patchgate.cli.view_files import BATCH_FORMATS, FORMATS, make_one_patch_error
from patchgate.core.errors import UsageError
from patchgate.core.text import escape_block, escape_line

if TYPE_CHECKING:
    from patchgate.core.models.backtest import Backtest
    from patchgate.core.models.calibration import Calibration
    from patchgate.core.models.evaluation import Evaluation
    from patchgate.core.models.report import BatchReport
    from patchgate.core.store import Store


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
    """Show a run, batch, backtest, calibration or eval again, by its id or the start of it."""
    if patch + log + as_json + bool(format) > 1:
        raise click.UsageError("Give only one of --patch, --log, --json and --format.")

    from patchgate.core.store import open_store, runs
    from patchgate.tasks.backtest.backtest import find_backtest
    from patchgate.tasks.submit.job import export_patch

    opened = open_store(store, create=False)
    format = "json" if as_json else format
    if log:
        click.echo(escape_block(runs.load_log(opened, run).rstrip("\n")))
    elif patch:
        data = export_patch(opened, runs.load_report(opened, run))
        click.echo(
            escape_block(data.decode(errors="replace")) if sys.stdout.isatty() else data, nl=False
        )
    elif runs.exists(opened, "calibration", run):
        _show_calibration(run, runs.load_calibration(opened, run), format, store)
    elif runs.exists(opened, "eval", run):
        _show_evaluation(runs.load_evaluation(opened, run), format)
    elif runs.exists(opened, "batch", run):
        _show_batch(runs.load_batch(opened, run), format, store)
    elif backtest := find_backtest(opened, run):
        _show_backtest(backtest, format, store)
    else:
        _show_run(run, opened, format, store)


def _show_run(run: str, opened: "Store", format: str | None, store: str | None) -> None:
    from patchgate.cli.terminal import print_report
    from patchgate.core.store import runs
    from patchgate.tasks.report.formats import render_report
    from patchgate.tasks.submit.job import JobRef

    has_report = runs.exists(opened, "run", run)
    if not has_report and run.isalnum() and JobRef(store_url=opened.url, id=run).exists():
        remedy = f"If it is a batch that is no longer running: patchgate batch --resume {run}"
        raise UsageError("unknown-run", f"{run} is unfinished, so it has no report.", remedy)
    # In CI, the job that records an acceptance may be the only one that has a lasting store.
    if not has_report and format is None and _print_acceptances(opened, run):
        return
    report = runs.load_report(opened, run)
    if format is None:
        print_report(report, None, store)
        _print_acceptances(opened, report.run)
    elif format == "json":
        _print_file(render_json(report))
    else:
        _print_file(render_report(format, report, opened))


def _print_acceptances(opened: "Store", run: str) -> bool:
    """Return whether the run has any."""
    from patchgate.core.store.acceptances import load_acceptances

    acceptances = load_acceptances(opened, run)
    for one in acceptances:
        accepted = ", ".join(one.findings)
        click.echo(escape_line(f"{one.by} accepted {accepted} in {one.pull}: {one.reason}"))
    return bool(acceptances)


def _show_batch(batch: "BatchReport", format: str | None, store: str | None) -> None:
    from patchgate.cli.batch_table import print_batch
    from patchgate.tasks.report.formats import render_batch

    if format is None:
        print_batch(batch, None, store)
    elif format == "json":
        _print_file(render_json(batch))
    elif format in BATCH_FORMATS:
        _print_file(render_batch(format, batch))
    else:
        raise make_one_patch_error(format)


def _show_backtest(backtest: "Backtest", format: str | None, store: str | None) -> None:
    from patchgate.cli.backtest_view import print_backtest
    from patchgate.tasks.report.views.backtest import render_backtest_html

    if format is None:
        print_backtest(backtest, None, store)
    elif format == "json":
        _print_file(render_json(backtest))
    elif format == "html":
        _print_file(render_backtest_html(backtest))
    else:
        raise click.UsageError(f"A backtest has no {format} view. Use --format html, or --json.")


def _show_calibration(
    run: str, calibration: "Calibration", format: str | None, store: str | None
) -> None:
    from patchgate.cli.calibration_view import print_calibration

    if format is None:
        print_calibration(calibration, None, store)
    elif format == "json":
        _print_file(render_json(calibration))
    else:
        raise click.UsageError(f"{run} is a calibration, which has no --format. Use --json.")


def _show_evaluation(evaluation: "Evaluation", format: str | None) -> None:
    from patchgate.cli.evaluation_view import print_evaluation
    from patchgate.tasks.report.views.evaluation import render_evaluation_markdown

    if format is None:
        print_evaluation(evaluation, None)
    elif format == "json":
        _print_file(render_json(evaluation))
    elif format == "markdown":
        _print_file(render_evaluation_markdown(evaluation))
    else:
        raise click.UsageError(f"An eval has no {format} view. Use --format markdown, or --json.")


def _print_file(text: str) -> None:
    # Every format is UTF-8, whatever the terminal's encoding is, so it is written as bytes.
    click.echo(text.encode(), nl=False)

"""`patchgate check`: one candidate, one verdict."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from patchgate.cli.options import base_option, judging_options, option, repo_argument
from patchgate.cli.report_file import write_report
from patchgate.cli.signals import say_if_stopped, stopping_cleanly
from patchgate.cli.view_files import check_view_options, clear_files, pop_view_options, write_views


@click.command(short_help="Judge one patch.")
@repo_argument
@base_option
@option("--head", metavar="REV", help="Judge this revision as it would merge.")
@option(
    "--patch",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Judge this patch file; - reads standard input.",
)
@option(
    "--allow-empty",
    is_flag=True,
    help="Pass a revision that changes nothing in REPO, as in a monorepo's CI.",
)
@check_view_options
@judging_options
@stopping_cleanly()
def check(
    repo: Path,
    base: str | None,
    head: str | None,
    patch: Path | None,
    allow_empty: bool,
    report: Path | None,
    store: str | None,
    decisions: tuple[Path, ...],
    **options: Any,
) -> None:
    """Judge one patch: a revision, a patch file, or else the working tree."""
    views = pop_view_options(options)
    # If this check fails, an earlier report must not be mistaken for its result.
    clear_files(report, views)

    # These are slow to import, and `patchgate --help` should not wait for them.
    from patchgate.cli.progress import StatusLine
    from patchgate.cli.terminal import print_report
    from patchgate.core.models.report import EXIT_CODES
    from patchgate.core.store import open_store
    from patchgate.flows.launch import run_check
    from patchgate.tasks.generate.candidates import read_one_candidate
    from patchgate.tasks.report.formats import render_report
    from patchgate.tasks.submit.job import Options
    from patchgate.tasks.submit.resume import describe_stopped_check
    from patchgate.tasks.submit.submission import submit

    opened = open_store(store)
    # patchgate's own files may lie in the working tree, and must not count as part of the patch.
    own_files = [path for path in (*decisions, report, *views.values(), Path(opened.url)) if path]
    inputs = read_one_candidate(repo, base, head, patch, own_files, allow_empty)
    job = submit(opened, inputs, Options(**options), decisions)
    say_if_stopped(lambda: describe_stopped_check(job))
    with closing(StatusLine()) as progress:
        result = run_check(job, progress)
    write_report(report, result)
    write_views(views, lambda format: render_report(format, result, opened))
    print_report(result, report, store)
    raise SystemExit(EXIT_CODES[result.verdict])

"""`patchgate batch`: a folder of candidates, one verdict each."""

import os
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from .options import base_option, judging_options, option, repo_argument
from .report_file import clear_report, write_report
from .signals import stopping_cleanly


@click.command()
@repo_argument
@option(
    "--patches",
    required=True,
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="A folder with one patch file per candidate.",
)
@base_option
@option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Candidates judged at once. Default: half the cores, from 2 to 8.",
)
@judging_options
@stopping_cleanly()
def batch(
    repo: Path,
    patches: Path,
    base: str | None,
    jobs: int | None,
    report: Path | None,
    store: str | None,
    decisions: tuple[Path, ...],
    **options: Any,
) -> None:
    """Judge a folder of patches, as a Prefect flow.

    Exits 0 when every candidate passed or was blocked, and 3 when any could not be judged.
    """
    clear_report(report)

    from ..core.store import open_store
    from ..flows.launch import run_batch
    from ..tasks.candidates import folder_of_candidates
    from ..tasks.job import Options, submit
    from .batch_table import print_batch
    from .progress import BatchProgress

    opened = open_store(store)
    own_files = [path for path in (*decisions, report, Path(opened.url)) if path]
    inputs = folder_of_candidates(repo, base, patches, own_files)
    job = submit(opened, inputs, Options(**options), decisions)
    with closing(BatchProgress()) as progress:
        result = run_batch(job, jobs or min(max((os.cpu_count() or 0) // 2, 2), 8), progress)
    write_report(report, result)
    print_batch(result, report, store)
    raise SystemExit(0 if result.all_judged else 3)

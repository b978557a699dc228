"""`patchgate init`: a starting point for a team's own oracles."""

from pathlib import Path
from typing import Any

import click

from patchgate.cli.options import base_option, environment_options, repo_argument
from patchgate.cli.signals import stopping_cleanly
from patchgate.core.text import escape_line


@click.command(short_help="Write a starting point for settings and oracles.")
@repo_argument
@base_option
@environment_options
@stopping_cleanly()
def init(repo: Path, base: str | None, store: str | None, **options: Any) -> None:
    """Write the detected settings, invariants that hold and recorded probes into .patchgate/.

    No file is overwritten.
    """
    from patchgate.core.store import open_store
    from patchgate.tasks.batch.precompute import open_base
    from patchgate.tasks.generate.candidates import read_base_only
    from patchgate.tasks.starter import write_starter
    from patchgate.tasks.submit.job import Options
    from patchgate.tasks.submit.submission import submit

    inputs, chosen = read_base_only(repo, base), Options(**options)
    with open_base(submit(open_store(store), inputs, chosen, ())) as (_, context):
        for path, outcome in write_starter(context, inputs.repository, chosen.requirements):
            click.echo(escape_line(f"{path}: {outcome}"))
    click.echo(f"Read them, then commit them to {escape_line(inputs.base_name)} on their own.")

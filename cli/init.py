"""`patchgate init`: a starting point for a team's own oracles."""

from pathlib import Path
from typing import Any

import click

from ..core.text import plain
from .options import base_option, environment_options, repo_argument
from .signals import stopping_cleanly


@click.command(short_help="Write a starting point for settings and oracles.")
@repo_argument
@base_option
@environment_options
@stopping_cleanly()
def init(repo: Path, base: str | None, store: str | None, **options: Any) -> None:
    """Write the detected settings, invariants that hold and recorded probes into .patchgate/.

    No file is overwritten.
    """
    from ..core.store import open_store
    from ..tasks.ahead import open_base
    from ..tasks.candidates import base_alone
    from ..tasks.job import Options
    from ..tasks.starter import write_starter
    from ..tasks.submit import submit

    inputs, chosen = base_alone(repo, base), Options(**options)
    with open_base(submit(open_store(store), inputs, chosen, ())) as (_, trial):
        for path, outcome in write_starter(trial, inputs.repository, chosen.requirements):
            click.echo(plain(f"{path}: {outcome}"))
    click.echo(f"Read them, then commit them to {plain(inputs.base_name)} on their own.")

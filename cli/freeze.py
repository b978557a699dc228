"""`patchgate freeze`: the baseline, ahead of time."""

from pathlib import Path
from typing import Any

import click

from patchgate.cli.options import base_option, environment_options, repo_argument
from patchgate.cli.signals import stopping_cleanly
from patchgate.core.text import escape_line


@click.command(short_help="Build the baseline ahead of time.")
@repo_argument
@base_option
@environment_options
@stopping_cleanly()
def freeze(repo: Path, base: str | None, store: str | None, **options: Any) -> None:
    """Build the baseline now, so that no check waits for it. Give later checks the same options."""
    from patchgate.core.errors import CannotJudge
    from patchgate.core.store import open_store
    from patchgate.tasks.batch.precompute import open_base, parts_of
    from patchgate.tasks.generate.candidates import read_base_only
    from patchgate.tasks.submit.job import Options
    from patchgate.tasks.submit.submission import submit

    inputs = read_base_only(repo, base)
    obstacles: dict[str, CannotJudge] = {}
    with open_base(submit(open_store(store), inputs, Options(**options), ())) as (frozen, context):
        environment = frozen.environment
        click.echo(f"{'environment':13}Python {environment.python}, {environment.sandbox} sandbox")
        for name, compute in parts_of(context).items():
            try:
                click.echo(f"{name:13}{compute(context)}")
            except CannotJudge as obstacle:
                click.echo(f"{name:13}not frozen")
                obstacles.setdefault(obstacle.slug, obstacle)
    if obstacles:
        raise next(iter(obstacles.values()))
    click.echo(f"\nBaseline {frozen.baseline} of {escape_line(inputs.base_name)} is ready.")

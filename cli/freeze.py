"""`patchgate freeze`: the baseline, ahead of time."""

from pathlib import Path
from typing import Any

import click

from ..core.text import plain
from .options import base_option, environment_options, repo_argument
from .signals import stopping_cleanly


@click.command(short_help="Build the baseline ahead of time.")
@repo_argument
@base_option
@environment_options
@stopping_cleanly()
def freeze(repo: Path, base: str | None, store: str | None, **options: Any) -> None:
    """Build the baseline now, so that no check waits for it. Give later checks the same options."""
    from ..core.errors import CannotJudge
    from ..core.store import open_store
    from ..tasks.ahead import open_base, parts_of
    from ..tasks.candidates import base_alone
    from ..tasks.job import Options
    from ..tasks.submit import submit

    inputs = base_alone(repo, base)
    obstacles: dict[str, CannotJudge] = {}
    with open_base(submit(open_store(store), inputs, Options(**options), ())) as (frozen, trial):
        environment = frozen.environment
        click.echo(f"{'environment':13}Python {environment.python}, {environment.sandbox} sandbox")
        for name, compute in parts_of(trial).items():
            try:
                click.echo(f"{name:13}{compute(trial)}")
            except CannotJudge as obstacle:
                click.echo(f"{name:13}not frozen")
                obstacles.setdefault(obstacle.slug, obstacle)
    if obstacles:
        raise next(iter(obstacles.values()))
    click.echo(f"\nBaseline {frozen.baseline} of {plain(inputs.base_name)} is ready.")

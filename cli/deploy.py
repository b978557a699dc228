"""`patchgate deploy`: schedules, on a Prefect work pool."""

from pathlib import Path

import click

from patchgate.core.text import escape_line, format_command


@click.command(short_help="Schedule batches and calibrations on a work pool.")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def deploy(file: Path) -> None:
    """Register the schedules in FILE on the Prefect server. Run it again after each change."""
    from patchgate.flows.deploy.schedules import read_deployment
    from patchgate.flows.launch import run_deploy

    wanted = read_deployment(file)
    for line in run_deploy(wanted):
        click.echo(escape_line(line))
    worker = ("prefect", "worker", "start", "--pool", wanted.pool, "--install-policy", "never")
    # Each running batch occupies a slot, so its candidates need at least one more.
    slots = str(wanted.batch_limit + 1)
    click.echo(f"The workers need at least {slots} slots between them.")
    click.echo(f"Start a worker with: {format_command(*worker, '--limit', slots)}")

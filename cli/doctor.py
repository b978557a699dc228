"""`patchgate doctor`: what was detected, what is reachable, and what to do about the rest."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from patchgate.cli.options import base_option, repo_argument, where_options
from patchgate.cli.signals import stopping_cleanly
from patchgate.core.text import escape_line, format_count

if TYPE_CHECKING:
    from patchgate.tasks.doctor.lines import Diagnosis

WIDTH = 100
TOPIC_WIDTH = 10
STATUS_WIDTH = 6


@click.command(short_help="Show what was detected, and what is reachable.")
@repo_argument
@base_option
@where_options
@stopping_cleanly()
def doctor(repo: Path, base: str | None, store: str | None, **given: Any) -> None:
    """Show what a check would work with, and a remedy for each gap. No project code runs.

    Exits 3 if a gap would leave a check without a verdict.
    """
    from patchgate.flows.launch import describe_server
    from patchgate.tasks.doctor.lines import diagnose
    from patchgate.tasks.doctor.machine import diagnose_sandbox, diagnose_store
    from patchgate.tasks.doctor.project import read_project
    from patchgate.tasks.submit.job import Options

    options = Options(**given)
    project = read_project(repo, base, options.requirements)
    gaps = _show(*project.lines)
    click.echo()
    gaps += _show(*diagnose_sandbox(project, options))
    gaps += _show(diagnose_store(store))
    gaps += _show(diagnose("server", describe_server))
    ready = "No gap. `patchgate freeze` goes further: it installs the project and runs its tests."
    click.echo(f"\n{format_count(gaps, 'gap')}." if gaps else f"\n{ready}")
    raise SystemExit(3 if gaps else 0)


def _show(*lines: "Diagnosis") -> int:
    """Print the lines, and return how many of them are gaps."""
    from patchgate.cli.terminal import format_status

    margin = TOPIC_WIDTH + STATUS_WIDTH
    for line in lines:
        first, *rest = (
            row
            for text in f"{line.said}\n{line.remedy}".split("\n")
            for row in textwrap.wrap(
                escape_line(text), WIDTH - margin, break_long_words=False, break_on_hyphens=False
            )
        )
        click.echo(f"{line.topic:{TOPIC_WIDTH}}{format_status(line.status, STATUS_WIDTH)}{first}")
        click.echo("".join(f"{'':{margin}}{row}\n" for row in rest), nl=False)
    return sum(line.status == "gap" for line in lines)

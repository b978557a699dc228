"""`patchgate accept`: record that findings are intended."""

import getpass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from patchgate.cli.options import option, store_option
from patchgate.core.text import command, counted, plain

if TYPE_CHECKING:
    from patchgate.core.models.report import BatchReport, Report


def _not_blank(_: click.Context, __: click.Parameter, text: str) -> str:
    # `check` prints this command with "..." where the reason goes.
    if not text.strip(" .\t\n"):
        raise click.BadParameter("Write it in words; it is kept with the decision.")
    return text


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


file_option = option(
    "--decisions",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Add to this file. Default: .patchgate/manifest.json in the judged project.",
)
owner_option = option(
    "--owner",
    metavar="NAME",
    default=_login_name,
    callback=_not_blank,
    help="Who answers for a coverage allowance. Default: your login name.",
)


@click.command()
@click.argument("run")
@click.argument("findings", metavar="FINDING...", nargs=-1, required=True)
@click.option("--reason", required=True, callback=_not_blank, help="Why this is intended.")
@file_option
@owner_option
@store_option
def accept(
    run: str,
    findings: tuple[str, ...],
    reason: str,
    file: Path | None,
    owner: str,
    store: str | None,
) -> None:
    """Accept behaviour changes, weakened tests, protected edits or uncovered hunks.

    RUN is an id, or a --report file of the project in the current folder.
    """
    from patchgate.core.decisions.writing import record
    from patchgate.core.models.headlines import headline
    from patchgate.core.store.named_run import named_report
    from patchgate.tasks.decide.accepting import decisions_for, default_file, find

    report = named_report(run, store)
    chosen = [find(report, start) for start in findings]
    rows = [row for finding in chosen for row in decisions_for(report, finding, reason, owner)]
    file = file or default_file(report.repository)
    added = record(file, rows)
    for finding in chosen:
        click.echo(f"Accepted: {plain(headline(finding))}")
    click.echo(next_step(file, added, report))


def next_step(file: Path, added: int, report: "Report | BatchReport") -> str:
    from patchgate.core.settings.loading import settings_on_disk

    base, manifest = report.base, settings_on_disk(Path(report.repository)).files.manifest
    said = f"Added {counted(added, 'decision')} to" if added else "That was already in"
    what = "it" if file.match(manifest) else f"its entries in {plain(manifest)}"
    keep = f"Commit {what} on {plain(base.name)}" if base.commit else f"Keep {what} in the project"
    again = command("--decisions", str(file))
    return f"{said} {plain(str(file))}.\n{keep}, or check again with {again}"

"""`patchgate accept`: record that findings are intended."""

import getpass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from patchgate.cli.options import option, store_option
from patchgate.core.text import escape_line, format_command, format_count

if TYPE_CHECKING:
    from patchgate.core.models.report import BatchReport, Report


def _require_words(_: click.Context, __: click.Parameter, text: str) -> str:
    # `check` prints this command with "..." where the reason goes.
    if not text.strip(" .\t\n"):
        raise click.BadParameter("Write it in words; it is kept with the decision.")
    return text


def _get_login_name() -> str:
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
    default=_get_login_name,
    callback=_require_words,
    help="Who answers for accepted code that no test runs. Default: your login name.",
)


@click.command(short_help="Accept findings that are intended.")
@click.argument("run")
@click.argument("findings", metavar="[FINDING]...", nargs=-1)
@click.option(
    "--all", "takes_all", is_flag=True, help="Accept every blocking finding that the run shows."
)
@click.option("--reason", required=True, callback=_require_words, help="Why this is intended.")
@file_option
@owner_option
@store_option
def accept(
    run: str,
    findings: tuple[str, ...],
    takes_all: bool,
    reason: str,
    file: Path | None,
    owner: str,
    store: str | None,
) -> None:
    """Accept behaviour changes, weakened tests, protected edits or uncovered hunks.

    RUN is an id, or a --report file of the project in the current folder.
    """
    if takes_all == bool(findings):
        raise click.UsageError("Name the findings to accept, or pass --all, but not both.")
    from patchgate.core.decisions.writing import record_decisions
    from patchgate.core.models.evidence import ALREADY_BLOCKED
    from patchgate.core.models.headlines import format_headline
    from patchgate.core.store.named_run import load_named_report
    from patchgate.tasks.decide.accepting import (
        find_default_file,
        find_finding,
        list_all,
        make_decisions,
    )

    report = load_named_report(run, store)
    chosen = list_all(report) if takes_all else [find_finding(report, start) for start in findings]
    rows = [row for finding in chosen for row in make_decisions(report, finding, reason, owner)]
    file = file or find_default_file(report.repository)
    added = record_decisions(file, rows)
    for finding in chosen:
        click.echo(f"Accepted: {escape_line(format_headline(finding))}")
    for finding in report.blockers if takes_all else ():
        if finding.id not in report.acceptable:
            click.echo(f"This cannot be accepted: {escape_line(format_headline(finding))}")
    if takes_all and any(gate.reason == ALREADY_BLOCKED for gate in report.gates):
        click.echo("Some gates have not run yet. The next check runs them, and they may find more.")
    click.echo(describe_next_step(file, added, report))


def describe_next_step(file: Path, added: int, report: "Report | BatchReport") -> str:
    """Say what was written, and how to make the decisions count."""
    from patchgate.core.settings.loading import load_settings_from_disk

    manifest = load_settings_from_disk(Path(report.repository)).files.manifest
    outcome = f"Added {format_count(added, 'decision')} to" if added else "That was already in"
    what = "it" if file.match(manifest) else f"its entries in {escape_line(manifest)}"
    if report.base.commit:
        keep = f"Commit {what} on {escape_line(report.base.name)}"
    else:
        keep = f"Keep {what} in the project"
    again = format_command("--decisions", str(file))
    return f"{outcome} {escape_line(str(file))}.\n{keep}, or check again with {again}"

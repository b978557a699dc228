"""`patchgate quarantine`: keep the list of flaky tests, probes and fixtures."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from patchgate.cli.options import store_option
from patchgate.core.text import escape_line, format_count

if TYPE_CHECKING:
    from patchgate.core.decisions import Quarantined

SOON_DAYS = 7
project_argument = click.argument(
    "repo", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path)
)


@click.group(short_help="Keep the list of flaky tests.")
def quarantine() -> None:
    """Keep the list of flaky tests, probes and fixtures. They run, but cannot block for a time."""


@quarantine.command(short_help="Quarantine an item, or renew its entry.")
@project_argument
@click.option("--test", "test_id", metavar="ID", help="A test's id.")
@click.option("--probe", "probe_id", metavar="ID", help="A probe's id.")
@click.option("--fixture", metavar="NAME", help="A fixture's path inside the corpus.")
@click.option("--reason", required=True, help="What is wrong with it.")
@click.option("--ticket", required=True, help="Where the fix is tracked.")
@click.option("--days", type=click.IntRange(0, 3650), help="Days from today. Default: 14.")
@click.option("--expires", metavar="YYYY-MM-DD", help="The last day, in place of --days.")
def add(
    repo: Path, reason: str, ticket: str, days: int | None, expires: str | None, **items: str | None
) -> None:
    """Quarantine one test, probe or fixture, or renew its entry."""
    from patchgate.core.decisions.ledger import Ledger
    from patchgate.core.project.oracles import check_quarantine_entry
    from patchgate.tasks.analysis.quarantine import USUAL_DAYS

    named = {kind: item for kind, item in items.items() if item is not None}
    if len(named) != 1:
        raise click.UsageError("Give exactly one of --test, --probe and --fixture.")
    if days is not None and expires is not None:
        raise click.UsageError("Give --days or --expires, not both.")
    ledger = Ledger(repo)
    days = min(USUAL_DAYS, ledger.settings.quarantine.max_days) if days is None else days
    last = str(_today() + timedelta(days)) if expires is None else expires
    entry = {"reason": reason, "first_seen": str(_today()), "expires": last, "ticket": ticket}
    row = ledger.add(check_quarantine_entry(repo, ledger.settings, {**named, **entry}))
    click.echo(escape_line(f"{row.item} is quarantined through {row.expires}."))
    click.echo(escape_line(f"Commit {ledger.path} to the base branch on its own."))


@quarantine.command("list", short_help="Show what expires soon, and what has been stable.")
@project_argument
@store_option
def list_rows(repo: Path, store: str | None) -> None:
    """Show each entry, soonest first, and how its item fared in the store's latest checks."""
    from patchgate.core.decisions.ledger import Ledger

    rows = sorted(Ledger(repo).rows(), key=lambda row: row.expires)
    for row, runs in _count_stable_runs(store, rows).items():
        click.echo(escape_line(f"{row.expires}  {row.item}  {row.ticket}: {row.reason}"))
        click.echo(f"  {_describe_deadline(row)}; {_describe_stability(runs)}")
    if not rows:
        click.echo("Nothing is quarantined.")


@quarantine.command(short_help="Remove the entries that are expired or stable.")
@project_argument
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@store_option
def prune(repo: Path, dry_run: bool, store: str | None) -> None:
    """Remove the entries that have expired, and those whose item passed in its latest check."""
    from patchgate.core.decisions.ledger import Ledger

    ledger = Ledger(repo)
    runs = _count_stable_runs(store, ledger.rows())
    unwanted = [row for row in runs if runs[row] or row.expires < _today()]
    if unwanted and not dry_run:
        ledger.remove(lambda row: row in unwanted)
    for row in unwanted:
        why = _describe_stability(runs[row]) if runs[row] else _describe_deadline(row)
        click.echo(escape_line(f"{'Would remove' if dry_run else 'Removed'} {row.item}: {why}"))
    click.echo(f"{format_count(len(runs) - len(unwanted), 'row')} left.")


def _today() -> date:
    return datetime.now(UTC).date()


def _count_stable_runs(
    store: str | None, rows: "list[Quarantined]"
) -> "dict[Quarantined, int | None]":
    from patchgate.core.store import open_store
    from patchgate.tasks.decide.stability import count_stable_runs

    return count_stable_runs(open_store(store), rows) if rows else {}


def _describe_deadline(row: "Quarantined") -> str:
    left = (row.expires - _today()).days
    if left < 0:
        return f"EXPIRED {format_count(-left, 'day')} ago, which blocks every patch"
    when = f"in {format_count(left, 'day')}" if left else "after today"
    return f"EXPIRES SOON, {when}" if left <= SOON_DAYS else f"expires {when}"


def _describe_stability(runs: int | None) -> str:
    if runs is None:
        return "no check has run it yet"
    return (
        f"stable in the last {format_count(runs, 'check')}" if runs else "failed in its last check"
    )

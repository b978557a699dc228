"""`patchgate gc`: reclaim space in the store."""

from collections import Counter

import click

from patchgate.cli.options import store_option
from patchgate.core.text import format_count


@click.command(short_help="Remove old runs from the store.")
@click.option(
    "--keep-days",
    type=click.FloatRange(min=0),
    default=30,
    metavar="N",
    help="Keep runs this recent. Default: 30.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@store_option
def gc(keep_days: float, dry_run: bool, store: str | None) -> None:
    """Remove old runs, and the baselines and evidence that no kept or running run needs."""
    from patchgate.core.store import open_store
    from patchgate.tasks.submit.garbage import collect_garbage

    swept = collect_garbage(open_store(store, create=False), keep_days, dry_run)
    for folder, count in Counter(one.key.partition("/")[0] for one in swept.removed).items():
        click.echo(f"{folder:12}{format_count(count, 'object')}")
    size = sum(one.size for one in swept.removed) / 1e6
    click.echo(
        f"{'Would remove' if dry_run else 'Removed'} {format_count(len(swept.removed), 'object')}, "
        f"{size:,.1f} MB. Kept {format_count(swept.kept, 'run')}, "
        f"{swept.running} of them unfinished."
    )

"""`patchgate propose`: a model's ideas for probes and samples."""

import json
from pathlib import Path
from typing import Any

import click

from ..core.text import plain
from .options import base_option, environment_options, option, repo_argument
from .signals import stopping_cleanly


@click.command(short_help="Have a model propose probes and samples, for you to review.")
@repo_argument
@option("--model", required=True, metavar="NAME", help="A model at OPENAI_BASE_URL.")
@option(
    "--function",
    "functions",
    multiple=True,
    metavar="MODULE:NAME",
    help="Propose probes for this function alone. Repeatable.",
)
@base_option
@environment_options
@stopping_cleanly()
def propose(
    repo: Path,
    model: str,
    functions: tuple[str, ...],
    base: str | None,
    store: str | None,
    **options: Any,
) -> None:
    """Print inputs that a model proposes, as JSON. No gate uses one until you commit it."""
    from ..core.store import open_store
    from ..tasks import proposals
    from ..tasks.ahead import open_base
    from ..tasks.candidates import base_alone
    from ..tasks.chat import require_endpoint
    from ..tasks.job import Options
    from ..tasks.submit import submit

    require_endpoint()
    job = submit(open_store(store), base_alone(repo, base), Options(**options), ())
    with open_base(job) as (_, trial):
        found = proposals.propose(trial, model, functions)
    click.echo(json.dumps(found.document, indent=2))
    for note in (*found.notes, f"{found.tokens:,} tokens. Copy what you agree with."):
        click.echo(plain(note), err=True)

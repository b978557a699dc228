"""`patchgate propose`: a model's ideas for probes and samples."""

import json
from pathlib import Path
from typing import Any

import click

from patchgate.cli.options import base_option, environment_options, option, repo_argument
from patchgate.cli.signals import stopping_cleanly
from patchgate.core.text import escape_line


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
    from patchgate.core.store import open_store
    from patchgate.tasks.batch.precompute import open_base
    from patchgate.tasks.generate.candidates import read_base_only
    from patchgate.tasks.services.chat import require_endpoint
    from patchgate.tasks.starter import proposals
    from patchgate.tasks.submit.job import Options
    from patchgate.tasks.submit.submission import submit

    require_endpoint()
    job = submit(open_store(store), read_base_only(repo, base), Options(**options), ())
    with open_base(job) as (_, context):
        found = proposals.propose(context, model, functions)
    click.echo(json.dumps(found.document, indent=2))
    for note in (*found.notes, f"{found.tokens:,} tokens. Copy what you agree with."):
        click.echo(escape_line(note), err=True)

"""`patchgate land`: a judged change becomes a pull request, if a person agrees to each write."""

import sys
from contextlib import closing
from typing import Any

import click

from patchgate.cli.options import forge_options, option, store_option
from patchgate.cli.signals import stopping_cleanly
from patchgate.core.errors import UsageError
from patchgate.core.text import escape_line


@click.command(short_help="Open a pull request for a run, with approval of each write.")
@click.argument("run")
@forge_options
@option("--mcp", metavar="COMMAND|URL", help="Write through GitHub's MCP server, not by REST.")
@option("--into", metavar="BRANCH", help="The pull request's base. Default: the run's.")
@option("--branch", metavar="NAME", help="The new branch. Default: patchgate/DIGEST.")
@option("--title", metavar="TEXT", help="Of the commit and the pull request.")
@option(
    "--approve-in",
    type=click.Choice(["terminal", "prefect"]),
    help="Where to ask. Default: the terminal, if there is one.",
)
@option(
    "--timeout",
    type=click.FloatRange(min=0, max=30 * 86_400, min_open=True),
    default=3600,
    metavar="SECONDS",
    help="To wait for each approval. Default: 3600.",
)
@store_option
@stopping_cleanly()
def land(run: str, approve_in: str | None, store: str | None, **options: Any) -> None:
    """Take a patch or a spec that passed to a forge: a branch, a commit and a pull request.

    It never merges. Exits 1 when a write is refused or gets no answer.
    """
    from patchgate.cli.approval import ask_at_terminal
    from patchgate.cli.progress import BatchProgress
    from patchgate.core.store import open_store
    from patchgate.flows.launch import run_landing
    from patchgate.flows.server.settings import find_named_server
    from patchgate.tasks.land.request import plan_landing

    landing = plan_landing(open_store(store, create=False), run, **options)
    at_terminal = approve_in != "prefect" and sys.stdin.isatty() and sys.stderr.isatty()
    if not at_terminal and (approve_in == "terminal" or not find_named_server()):
        raise UsageError(
            "nobody-to-ask",
            "Each write needs a person's approval, and there is nowhere to ask for it.",
            "Run it at a terminal, or set PREFECT_API_URL and answer in Prefect's UI.",
        )
    with closing(BatchProgress()) as progress:
        pull = run_landing(landing, ask_at_terminal if at_terminal else None, progress)
    click.echo(
        escape_line(pull["url"]) + ("" if pull["is_open"] else " (already merged or closed)")
    )

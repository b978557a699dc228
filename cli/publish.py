"""`patchgate publish`: a verdict becomes a commit status."""

from typing import Literal

import click

from patchgate.cli.options import COUNT, forge_options, option, store_option
from patchgate.core.text import escape_line


@click.command(short_help="Set a commit's status, and keep one comment up to date.")
@click.argument("run")
@forge_options
@option("--commit", metavar="ID", help="The commit that was judged. Default: the run's.")
@option("--pull", type=COUNT, metavar="N", help="Default: those at that commit.")
@option("--into", metavar="BRANCH", help="The branch that it was judged for. Default: the run's.")
@option(
    "--context",
    metavar="NAME",
    help="The status's name. Default: patchgate. A base other than the default adds @BRANCH.",
)
@option("--link", metavar="URL", help="Where the status leads, such as the CI run.")
@store_option
def publish(
    run: str,
    remote: str | None,
    forge: Literal["github", "gitea"] | None,
    commit: str | None,
    pull: int | None,
    into: str | None,
    context: str | None,
    link: str | None,
    store: str | None,
) -> None:
    """Publish a check or an eval to GitHub or Gitea. RUN is its id, or its --report file.

    It runs no project code. Exits 0 once published, whatever the verdict. A pass is published
    only while its base is the tip of the branch.
    """
    from patchgate.core.store.named_run import load_named_verdict
    from patchgate.tasks.land import publish as publishing
    from patchgate.tasks.land.forge.remote import find_remote
    from patchgate.tasks.land.notice import make_notice

    notice = make_notice(load_named_verdict(run, store), commit, context)
    # Never the report's own repository: that file must not choose where the token goes.
    for line in publishing.publish(find_remote(remote, forge, "."), notice, pull, into, link):
        click.echo(escape_line(line))

"""`patchgate eval`: did a change to an agent's spec change its answers?"""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from patchgate.cli.options import COUNT, option, report_option, store_option
from patchgate.cli.report_file import clear_report, write_report
from patchgate.cli.signals import stopping_cleanly


@click.command(short_help="Judge a change to an agent's instructions or model.")
@option("--baseline", required=True, metavar="SPEC", help="The spec in use: PATH, or REV:PATH.")
@option("--candidate", metavar="SPEC", help="The spec that would replace it.")
@option("--scenarios", required=True, metavar="FILE", help="JSON, JSON Lines or CSV.")
@option(
    "--placement",
    is_flag=True,
    help="In place of a candidate, try the baseline's instructions in the prompt.",
)
@option("--command", metavar="COMMAND", help="The agent's harness. Default: ask OPENAI_BASE_URL.")
@option("--repeats", type=COUNT, default=5, metavar="N", help="Per scenario and arm. Default: 5.")
@option(
    "--max-repeats",
    type=COUNT,
    metavar="N",
    help="For scenarios that look different. Default: four times --repeats.",
)
@option("--jobs", type=COUNT, default=4, metavar="N", help="Requests at once. Default: 4.")
@option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=600,
    metavar="SECONDS",
    help="For one reply. Default: 600.",
)
@option("--fresh", is_flag=True, help="Do not resume an unfinished run.")
@click.option("--refreeze", is_flag=True, help="Accept that the scenarios have changed.")
@report_option
@store_option
@stopping_cleanly()
def eval(placement: bool, jobs: int, report: Path | None, store: str | None, **given: Any) -> None:
    """Run two specs on the same scenarios, and tell a real difference from model noise.

    Exit status: 0 improvement or no change, 1 regression or mixed, 3 incomplete.
    """
    if placement == bool(given["candidate"]):
        raise click.UsageError("Give either --candidate or --placement.")
    if (given["max_repeats"] or given["repeats"]) < given["repeats"]:
        raise click.UsageError("--max-repeats may not be less than --repeats.")
    clear_report(report)

    from patchgate.cli.evaluation_view import print_evaluation
    from patchgate.cli.progress import BatchProgress
    from patchgate.core.models.evaluation import EXIT_CODES
    from patchgate.core.store import open_store
    from patchgate.flows.launch import run_eval
    from patchgate.tasks.evaluate.plan import EvalRequest, submit_eval

    ref = submit_eval(open_store(store), EvalRequest(**given))
    with closing(BatchProgress()) as progress:
        found = run_eval(ref, jobs, progress)
    write_report(report, found)
    print_evaluation(found, report)
    raise SystemExit(EXIT_CODES[found.verdict])

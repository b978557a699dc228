"""`patchgate review`: decide the findings of a check or a batch one by one."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from patchgate.cli.accept import describe_next_step, file_option, owner_option
from patchgate.cli.options import store_option
from patchgate.core.text import clip, format_count

if TYPE_CHECKING:
    from patchgate.tasks.decide.accepting import Question

PROMPT = "[a]ccept, [s]kip, [d]etails or [q]uit"


@click.command(short_help="Go through the findings of a check or a batch one by one.")
@click.argument("run")
@file_option
@owner_option
@store_option
def review(run: str, file: Path | None, owner: str, store: str | None) -> None:
    """Walk through the findings of a check or a batch, and write one decisions file.

    RUN is the id of either, or its --report file. Each answer is saved at once. Running it
    again asks only what is still open.
    """
    from patchgate.core.decisions.writing import read_decisions, record_decisions
    from patchgate.core.store.named_run import load_named_run_or_batch
    from patchgate.tasks.decide.accepting import find_default_file, list_questions, make_decisions

    report = load_named_run_or_batch(run, store)
    file = file or find_default_file(report.repository)
    blocking = list_questions(report, read_decisions(file))
    _show_unacceptable([question for question in blocking if not question.can_be_accepted])
    asked = [question for question in blocking if question.can_be_accepted]
    added = accepted = 0
    try:
        for number, question in enumerate(asked, 1):
            _show(question, f"[{number}/{len(asked)}]")
            if reason := _ask(question):
                decisions = make_decisions(question.report, question.finding, reason, owner)
                added += record_decisions(file, decisions)
                accepted += 1
    except EOFError:
        pass
    finally:
        click.echo(f"\nAccepted {accepted} of {format_count(len(asked), 'open finding')}.")
        if added:
            click.echo(describe_next_step(file, added, report))


def _show_unacceptable(questions: list["Question"]) -> None:
    if questions:
        click.echo("These cannot be accepted. The patches themselves must change:")
    for question in questions:
        _show(question, "-")


def _show(question: "Question", mark: str) -> None:
    from patchgate.cli.terminal import LINE_WIDTH, format_finding
    from patchgate.core.models.headlines import find_gate_name, find_related_blockers

    report, finding = question.report, question.finding
    heading = f"{mark} {find_gate_name(report, finding)}, in {', '.join(question.patches)}"
    click.echo(f"\n{clip(heading, LINE_WIDTH)}")
    click.echo("\n".join(format_finding(finding)))
    for twin in find_related_blockers(report, finding):
        click.echo(f"  also: {clip(twin.message, LINE_WIDTH)}")


def _ask(question: "Question") -> str | None:
    """Return the reason for accepting, or None to skip. Quitting raises EOFError, like Ctrl-D."""
    from patchgate.cli.explain import explain_finding

    while True:
        match input(f"{PROMPT}? ").strip().lower():
            case "a" | "accept":
                if reason := input("Reason: ").strip():
                    return reason
            case "s" | "skip":
                return None
            case "d" | "details":
                click.echo(explain_finding(question.report, question.finding))
            case "q" | "quit":
                raise EOFError

"""Asks for approval at the terminal."""

import select
import sys
import termios

import click

from patchgate.core.text import escape_for_approval
from patchgate.flows.support.progress import progress
from patchgate.tasks.land.approval import Write


def ask_at_terminal(write: Write, seconds: float) -> str | None:
    progress.get().stage("")
    click.echo(f"\n== {write.heading}\n{escape_for_approval(write.shown)}\n", err=True)
    # What was typed before this write was shown is no answer to it.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    click.echo(f"Approve {write.digest}? [y/N] ", nl=False, err=True)
    if not select.select([sys.stdin], [], [], seconds)[0]:
        click.echo(err=True)
        raise TimeoutError
    answer = sys.stdin.buffer.readline().strip().lower()
    return write.digest if answer in (b"y", b"yes") else None

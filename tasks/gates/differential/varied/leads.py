"""Picks the variants that are worth a second edit, since they took a test somewhere new."""

from patchgate.tasks.gates.differential.varied.judging import Runs
from patchgate.tasks.gates.differential.varied.running import UNEDITED, Line, Variant

MAX_LEADS = 8


def choose_leads(ran: dict[Variant, Runs]) -> list[Variant]:
    """Return those that were the first to run some line of the changed functions."""
    seen: set[tuple[bool, Line]] = set()
    leads = []
    for variant in sorted(ran, key=lambda variant: variant.edit is not UNEDITED):
        was, now, _ = ran[variant]
        if any(one.raises and not (one.deliberate or one.is_failed_check) for one in was.events):
            continue  # The base crashed, so there would be no old behaviour to compare with.
        lines = {(run is now, line) for run in (was, now) for line in run.list_lines()}
        if lines - seen and variant.edit is not UNEDITED and not variant.edit.is_look_alike:
            leads.append(variant)
        seen |= lines
    return leads[:MAX_LEADS]

"""Finds a secret, or what the base masked, that the candidate's logs or stderr newly show."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ....containers.guest.replay.variables import MASK
from .outcomes import Outcome

NO_LOGS: dict[str, Any] = {"text": "", "secrets": [], "values": []}
# What may be left readable on either side of a mask, as in `****1234` or `a***@example.com`.
VISIBLE_START = re.compile(r"[\w.@+-]*$")
VISIBLE_END = re.compile(r"[\w.@+-]*")
# The word before a mask, with what joins the two, as in `card=` or `ssn: '`.
LABEL = re.compile(r"\w+[^\w\n]{1,4}$")
MIN_VISIBLE_LENGTH = 2
MAX_MASKS = 20


class Leak(NamedTuple):
    name: str
    value: str


class Masked(NamedTuple):
    """`whole` is the mask as it was logged, with the readable `start` and `end` around it."""

    label: str
    start: str
    end: str
    whole: str


def logs_of(outcome: Outcome) -> dict[str, Any]:
    return outcome.get("logs", NO_LOGS)


def find_leak(old: Outcome, new: Outcome) -> Leak | None:
    was, now = logs_of(old), logs_of(new)
    if was["text"] == now["text"]:
        return None
    # A secret that is made at random has another value on each side, but the same name.
    shown_before = {text for pair in was["secrets"] for text in pair}
    for name, value in now["secrets"]:
        if not (name in shown_before or value in shown_before or value in was["text"]):
            return Leak(name, value)
    for masked in _find_masks(was["text"]):
        for name, value, is_unlike_others in now["values"]:
            is_new = value not in was["text"] and not MASK.search(value)
            if is_new and _stands_for(masked, value, is_unlike_others, now["text"]):
                return Leak(name, value)
    return None


def line_showing(leak: Leak, outcome: Outcome) -> str:
    """Return the log's line with names in place of secrets, so that a report repeats none."""
    logs = logs_of(outcome)
    text, mark = logs["text"], f"<{leak.name}>"
    for name, value in (leak, *logs["secrets"]):
        for spelling in (value, repr(value)[1:-1]):
            text = text.replace(spelling, f"<{name}>")
    return next((line for line in text.splitlines() if mark in line), mark)


def _find_masks(text: str) -> Iterator[Masked]:
    for _, mask in zip(range(MAX_MASKS), MASK.finditer(text), strict=False):
        before, after = text[max(0, mask.start() - 80) : mask.start()], text[mask.end() :]
        if before.rpartition("\n")[2].startswith(f"{mask.group()} "):
            continue  # It closes a banner, such as `*** Welcome ***`.
        start, end = _matched(VISIBLE_START.search(before)), _matched(VISIBLE_END.match(after))
        label = _matched(LABEL.search(before.removesuffix(start)))
        yield Masked(label, start, end.rstrip("."), start + mask.group() + end)


def _matched(match: re.Match[str] | None) -> str:
    return match.group() if match else ""


def _stands_for(masked: Masked, value: str, is_unlike_others: bool, new_text: str) -> bool:
    start, end = masked.start.strip("-"), masked.end.strip("-")
    is_mask_gone = masked.label + masked.whole not in new_text
    # The value is now just where the mask was.
    in_place = (masked.label + value, masked.label + masked.start + value + masked.end)
    if masked.label and is_mask_gone and any(text in new_text for text in in_place):
        return True
    # Or it is anywhere, and fits the part that the base left readable.
    fits = value.startswith(start) and value.endswith(end) and len(value) > len(start + end)
    is_telling = len(start + end) >= MIN_VISIBLE_LENGTH
    return fits and is_telling and (masked.whole not in new_text or is_unlike_others)

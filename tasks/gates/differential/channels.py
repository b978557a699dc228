"""Compares one call's outcome on the two sides, channel by channel.

Replayed calls and calls compared in place have the same channels. docs/outcomes.md gives the rules.
"""

import math
from collections.abc import Collection, Iterator

from patchgate.tasks.analysis.witness.values import Mismatch, Outcome, mismatches
from patchgate.tasks.gates.differential.error_attributes import attribute_mismatches
from patchgate.tasks.gates.differential.leaks import find_leak, logs_of

NO_FILES = ["mapping", "dict", []]
# A difference in these channels is only one of wording, and never blocks.
WORDING = ("message", "wording", "warning-text", "logs")
# An event loop wakes a little after each timer, and sums of floats depend on their order.
SLEEP_PRECISION = 0.001


def leak_mismatches(old: Outcome, new: Outcome) -> Iterator[Mismatch]:
    if leak := find_leak(old, new):
        yield Mismatch(("secret", leak.name), None, None)


def outcome_mismatches(
    old: Outcome, new: Outcome, tolerance: float, warned_earlier: Collection[str] = ()
) -> Iterator[Mismatch]:
    """Compare two calls that both returned, or raised the same type.

    `warned_earlier` holds the categories of which both sides have warned in earlier calls.
    """
    yield from mismatches(old.get("value", "''"), new.get("value", "''"), tolerance, ("value",))
    if were_drained_unequally(old, new):
        return
    yield from attribute_mismatches(old, new, tolerance)
    for channel, nothing in (("stdout", "''"), ("files", NO_FILES)):
        was, now = old.get(channel, nothing), new.get(channel, nothing)
        yield from mismatches(was, now, tolerance, (channel,))
    for channel in ("arguments", "objects"):
        for key, was in old.get(channel, {}).items():
            now = new.get(channel, {}).get(key, was)
            yield from mismatches(was, now, tolerance, (channel, key))
    if old.get("attempts") != new.get("attempts"):
        yield Mismatch(("attempts",), None, None)
    # The last look at a case's objects is no call, so it has no effects of its own.
    if "objects" not in old:
        yield from _side_effect_mismatches(old, new)
        yield from _warning_mismatches(old, new, warned_earlier)
        if old.get("message") != new.get("message"):
            yield Mismatch(("message",), None, None)
        if logs_of(old)["text"] != logs_of(new)["text"]:
            yield Mismatch(("logs",), None, None)
    yield from _lost_abilities(old, new)


def were_drained_unequally(old: Outcome, new: Outcome) -> bool:
    """An endless generator that was stopped at another item on each side has had other effects."""
    is_unfinished = old.get("undrained") or new.get("undrained")
    return bool(is_unfinished) and old.get("drained") != new.get("drained")


def warned_by_both(old: Outcome, new: Outcome) -> set[str]:
    return set(old.get("warnings", ())).intersection(new.get("warnings", ()))


def _side_effect_mismatches(old: Outcome, new: Outcome) -> Iterator[Mismatch]:
    for name, mode in old.get("modes", {}).items():
        if new.get("modes", {}).get(name, mode) != mode:
            yield Mismatch(("modes", name), None, None)
    was, now = old.get("process", {}), new.get("process", {})
    for name in sorted({*was, *now}):
        if was.get(name) != now.get(name):
            yield Mismatch(("process", name), None, None)
    if not math.isclose(old.get("slept", 0), new.get("slept", 0), abs_tol=SLEEP_PRECISION):
        yield Mismatch(("slept",), None, None)


def _warning_mismatches(
    old: Outcome, new: Outcome, warned_earlier: Collection[str]
) -> Iterator[Mismatch]:
    none = {"count": 0, "texts": []}
    for category in sorted({*old.get("warnings", ()), *new.get("warnings", ())}):
        was, now = (side.get("warnings", {}).get(category, none) for side in (old, new))
        # Python shows a repeated warning once, so a cache or a flag that saves the repeat is no
        # change. Nor is moving a warning out of a loop, or making its text name the item.
        if was == now or category in warned_earlier:
            continue
        if was["count"] != now["count"] and len(was["texts"]) != len(now["texts"]):
            yield Mismatch(("warnings", category), None, None)
        elif was["texts"] != now["texts"]:
            yield Mismatch(("warning-text", category), None, None)


def _lost_abilities(old: Outcome, new: Outcome) -> Iterator[Mismatch]:
    for name, abilities in old.get("abilities", {}).items():
        for ability, was_able in abilities.items():
            if was_able and new.get("abilities", {}).get(name, {}).get(ability) is False:
                yield Mismatch(("abilities", name, ability), None, None)

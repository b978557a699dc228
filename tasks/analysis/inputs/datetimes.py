"""Dates and durations, moved as wholes. Changing one field at a time seldom meets a threshold."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import product
from typing import Any

from patchgate.containers.guest.replay.conditions import START
from patchgate.tasks.analysis.inputs.recipes import Node, call, keyword, literal

CLASSES = {"datetime:date": date, "datetime:datetime": datetime, "datetime:timedelta": timedelta}
NOW = datetime.fromtimestamp(START, UTC).replace(tzinfo=None)
SECOND, DAY = timedelta(seconds=1), timedelta(days=1)
TIME_UNITS = ("microseconds", "milliseconds", "seconds", "minutes", "hours", "days")
GAP_UNITS = (SECOND, DAY, timedelta(hours=1), timedelta(minutes=1), timedelta(weeks=1))
"""The units in which a number that the code worked out from a date may be counted."""


def is_date_or_duration(node: Node) -> bool:
    return node.kind == "call" and node.shape in CLASSES


def move_by_gap(node: Node, gap: float) -> Iterator[Node]:
    """Move it either way by the gap between a comparison's sides, or by one if they are equal."""
    if (value := _evaluate(node)) is None:
        return
    for unit, amount in product(GAP_UNITS, (gap or 1, -gap or -1)):
        with suppress(OverflowError):
            if (moved := value + unit * amount) != value:
                yield _write_like(node, moved)


def move_around_now(node: Node, days: Iterable[float]) -> Iterator[Node]:
    """Move a date to the time that the replayed code takes for now, and so many days from that.

    The tests' dates were recorded by the real clock, so they are far from the replay's fixed one.
    """
    if node.shape != "datetime:timedelta":
        for amount, sign in product((0, 1, *days), (-1, 1)):
            with suppress(OverflowError):
                yield _write_like(node, NOW + DAY * amount * sign)


def _evaluate(node: Node) -> Any:
    """Return the value without its zone, or None if the fields are not the literals of a date."""
    fields = [part for part in node.parts[1:] if not is_zone(part)]
    named = {part.value: part.parts[0] for part in fields if part.kind == "keyword"}
    ordered = [part for part in fields if part.kind != "keyword"]
    if any(part.kind != "literal" for part in (*ordered, *named.values())):
        return None
    with suppress(TypeError, ValueError, OverflowError):
        return CLASSES[node.shape](
            *(part.value for part in ordered), **{name: part.value for name, part in named.items()}
        )


def _write_like(node: Node, value: Any) -> Node:
    """Write the value as a recipe with the node's class and time zone."""
    if isinstance(value, timedelta):
        fields = {name: getattr(value, name) for name in ("days", "seconds", "microseconds")}
        return call(node.shape, *(keyword(name, literal(n)) for name, n in fields.items() if n))
    numbers = [value.year, value.month, value.day]
    if node.shape == "datetime:datetime":
        numbers += [value.hour, value.minute, value.second]
        if value.microsecond:
            numbers.append(value.microsecond)
    return call(node.shape, *map(literal, numbers), *filter(is_zone, node.parts))


def is_zone(part: Node) -> bool:
    return part.kind == "keyword" and part.value == "tzinfo"

"""Dates and durations, moved as wholes. Changing one field at a time seldom meets a threshold."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import product
from typing import Any

from patchgate.containers.guest.replay.pins import START
from patchgate.tasks.analysis.inputs.recipes import Node, call, keyword, literal

KINDS = {"datetime:date": date, "datetime:datetime": datetime, "datetime:timedelta": timedelta}
NOW = datetime.fromtimestamp(START, UTC).replace(tzinfo=None)
SECOND, DAY = timedelta(seconds=1), timedelta(days=1)
UNITS = (SECOND, DAY, timedelta(hours=1), timedelta(minutes=1), timedelta(weeks=1))
"""What a number that was worked out from a date may count."""


def is_moment(node: Node) -> bool:
    return node.kind == "call" and node.shape in KINDS


def closing(node: Node, gap: float) -> Iterator[Node]:
    """Moved either way by the gap between two sides of a comparison, or just off it if none."""
    if (value := _value(node)) is None:
        return
    for unit, amount in product(UNITS, (gap or 1, -gap or -1)):
        with suppress(OverflowError):
            if (moved := value + unit * amount) != value:
                yield _holding(node, moved)


def around_now(node: Node, days: Iterable[float]) -> Iterator[Node]:
    """The tests' dates were recorded by the real clock, and are replayed under the pinned one."""
    if node.shape != "datetime:timedelta":
        for amount, sign in product((0, 1, *days), (-1, 1)):
            with suppress(OverflowError):
                yield _holding(node, NOW + DAY * amount * sign)


def _value(node: Node) -> Any:
    """None if its fields are not plain, or make no date. Its zone is left aside."""
    fields = [part for part in node.parts[1:] if not _is_zone(part)]
    named = {part.value: part.parts[0] for part in fields if part.kind == "keyword"}
    ordered = [part for part in fields if part.kind != "keyword"]
    if any(part.kind != "literal" for part in (*ordered, *named.values())):
        return None
    with suppress(TypeError, ValueError, OverflowError):
        return KINDS[node.shape](
            *(part.value for part in ordered), **{name: part.value for name, part in named.items()}
        )


def _holding(node: Node, value: Any) -> Node:
    if isinstance(value, timedelta):
        fields = {name: getattr(value, name) for name in ("days", "seconds", "microseconds")}
        return call(node.shape, *(keyword(name, literal(n)) for name, n in fields.items() if n))
    numbers = [value.year, value.month, value.day]
    if node.shape == "datetime:datetime":
        numbers += [value.hour, value.minute, value.second, *filter(None, [value.microsecond])]
    return call(node.shape, *map(literal, numbers), *filter(_is_zone, node.parts))


def _is_zone(part: Node) -> bool:
    return part.kind == "keyword" and part.value == "tzinfo"

"""Puts many lists of things to try into one order, with the likeliest first."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")

MAX_SERIES = 10_000
"""No budget gets further down the order than this, and each series that waits holds memory."""
TRIMMED_AT_ONCE = 1000


@dataclass(frozen=True)
class Series(Generic[T]):
    """Things to try, in order. The nth is taken to be as likely as `weight / n`."""

    weight: float
    items: Iterable[T]

    def convert(self, function: Callable[[T], U | None], factor: float = 1) -> "Series[U]":
        """Apply the function to each item as it is needed, and drop those that give None."""
        converted = (new for new in map(function, self.items) if new is not None)
        return Series(self.weight * factor, converted)


class Mixer(Generic[T]):
    """Takes from each series in proportion to its weight. More can be added at any time."""

    def __init__(self, several: Iterable[Series[T]] = ()) -> None:
        self._heap: list[tuple[float, int, int, Iterator[T]]] = []
        self._numbers = count()
        self.add(several)

    def add(self, several: Iterable[Series[T]]) -> None:
        for series in several:
            heapq.heappush(self._heap, (-series.weight, next(self._numbers), 1, iter(series.items)))
            if len(self._heap) > MAX_SERIES + TRIMMED_AT_ONCE:
                self._heap = sorted(self._heap)[:MAX_SERIES]

    @property
    def next_likelihood(self) -> float:
        return -self._heap[0][0] if self._heap else 0

    def __iter__(self) -> Iterator[T]:
        return self

    def __next__(self) -> T:
        while self._heap:
            priority, number, position, items = heapq.heappop(self._heap)
            for item in items:
                lower = priority * position / (position + 1)
                heapq.heappush(self._heap, (lower, number, position + 1, items))
                return item
        raise StopIteration

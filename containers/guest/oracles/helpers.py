"""What a team's oracles import as `patchgate.oracles`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class RoundTrip(Generic[T, U]):
    """States that `backward(forward(x)) == x`, and that x is left as it was."""

    name: str
    forward: Callable[[T], U]
    backward: Callable[[U], T]
    samples: Sequence[T]


@dataclass(frozen=True)
class Idempotent(Generic[T]):
    """States that `fn(fn(x)) == fn(x)`."""

    name: str
    fn: Callable[[T], T]
    samples: Sequence[T]


@dataclass(frozen=True)
class OneWay(Generic[T]):
    """A function with no inverse. It must take its samples without raising."""

    name: str
    fn: Callable[[T], object]
    samples: Sequence[T]


class Relation(NamedTuple):
    """`function` gets the params of two probes, and returns whether the rule holds."""

    name: str
    function: Callable[[Any, Any], bool]
    left_id: str
    right_id: str

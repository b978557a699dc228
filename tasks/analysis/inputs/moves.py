"""The two ways in which the search makes a random decision: a chance, and a table of moves.

A move is one way to change an input. The weights and probabilities are judgements, not fitted
values. `python -m benchmarks search-moves` switches each off in turn, to show what it is worth.
"""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Chance:
    """How often the search does something that it could also leave undone."""

    probability: float

    def happens(self, random: Random, at_least: float = 0) -> bool:
        """`at_least` raises the probability for this one decision."""
        return random.random() < max(self.probability, at_least)


class Move(Generic[P, T]):
    """A row of a table. A function returns None if it does not apply, and the next is tried."""

    def __init__(self, weight: int, *functions: Callable[P, T | None]) -> None:
        self.weight = weight
        self.functions = functions


class MoveTable(Generic[P, T]):
    """Moves that take the same arguments. Each is chosen in proportion to its weight."""

    def __init__(self, *moves: Move[P, T]) -> None:
        self.moves = moves
        self._tickets = [move for move in moves for _ in range(move.weight)]

    def apply(self, random: Random, /, *arguments: P.args, **keywords: P.kwargs) -> T | None:
        """Make one move, and return its result. Return None if the chosen move does not apply."""
        for function in self._draw(random).functions:
            result = function(*arguments, **keywords)
            if result is not None:
                return result
        return None

    def _draw(self, random: Random) -> Move[P, T]:
        return random.choice(self._tickets)


class PercentTable(MoveTable[P, T]):
    """A table whose weights add up to 100.

    It uses the random numbers in another way than a plain table. Using one for the other would
    keep the odds, but change the cases that each seed gives.
    """

    def __init__(self, *moves: Move[P, T]) -> None:
        super().__init__(*moves)
        if len(self._tickets) != 100:
            raise ValueError(f"The weights add up to {len(self._tickets)}, and not to 100.")

    def _draw(self, random: Random) -> Move[P, T]:
        return self._tickets[int(random.random() * 100)]

"""A run of changed statements, and what the suite left out of it."""

from patchgate.core.models.base import Model


class Hunk(Model):
    path: str
    symbol: str
    text: list[str]
    first_line: int
    last_line: int
    body_line: int
    """Where it goes on after a function's decorators and signature, which run on import."""
    reached: bool
    unrun: list[int]
    untaken: list[tuple[int, int]]
    """From a line to another. A negative end is the exit, and zero is not known."""

    @property
    def missing(self) -> list[str]:
        ends = ((start, end if end > 0 else "exit" if end else "?") for start, end in self.untaken)
        return [*map(str, self.unrun), *(f"{start}->{end}" for start, end in ends)]

"""A run of changed statements, and what the suite left out of it."""

from patchgate.core.models.base import Model
from patchgate.core.models.report import Coverage


class MeasuredHunk(Model):
    path: str
    symbol: str
    text: list[str]
    first_line: int
    last_line: int
    body_line: int
    """The first line after a function's decorators and signature, which run on import."""
    reached: bool
    unrun: list[int]
    untaken: list[tuple[int, int]]
    """Branches, from a line to a line. A negative end is the exit, and zero is not known."""

    @property
    def missing(self) -> list[str]:
        """What did not run, in the form of `HunkReport.missing`."""
        branches = (f"{start}->{_name_branch_end(end)}" for start, end in self.untaken)
        return [*map(str, self.unrun), *branches]

    @property
    def verdict(self) -> Coverage:
        if not self.reached:
            return "SILENT"
        return "PARTIAL" if self.unrun or self.untaken else "EXECUTED"


def _name_branch_end(end: int) -> str:
    if end == 0:
        return "?"
    return "exit" if end < 0 else str(end)

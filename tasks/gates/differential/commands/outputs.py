"""What a program gave for one fixture, and whether two such outputs are the same."""

import math
import re
import signal
from itertools import zip_longest
from typing import NamedTuple

from patchgate.containers.guest.commands.watching import FLOODED, HUNG, LOST
from patchgate.core.digest import digest_of
from patchgate.core.settings.schema import Settings
from patchgate.tasks.analysis.witness.values import show_both

FLOAT = re.compile(r"(-?\d+\.\d+(?:[eE][-+]?\d+)?|-?\d+[eE][-+]?\d+)")
ENDINGS = {HUNG: "hangs", FLOODED: "floods its output", LOST: "gives no result"}


class Output(NamedTuple):
    """`streams` has stdout, then each named file; None for one that was not written."""

    status: int
    streams: tuple[bytes | None, ...]

    @property
    def ran_away(self) -> bool:
        """The program hung, flooded its output, or gave no result."""
        return self.status in ENDINGS

    @property
    def ending(self) -> str:
        if self.status < 0:
            return f"crashes ({signal.strsignal(-self.status)})"
        return ENDINGS.get(self.status, f"exit status {self.status}")


class OutputDifference(NamedTuple):
    """Where two outputs first differ, and what each has there."""

    place: str
    was: str
    now: str
    lines: tuple[str, str] | None = None


class OutputComparer:
    def __init__(self, settings: Settings) -> None:
        self._masks = [re.compile(mask, re.MULTILINE) for mask in settings.command.masks]
        self._tolerance = settings.differential.float_tolerance
        self._names = ["stdout", *settings.command.outputs]

    def find_difference(self, was: Output, now: Output) -> OutputDifference | None:
        if was == now:
            return None
        if was.status != now.status:
            return OutputDifference("", was.ending, now.ending)
        for name, old, new in zip(self._names, was.streams, now.streams, strict=True):
            if (old is None) != (new is None):
                states = ["not written" if data is None else "written" for data in (old, new)]
                return OutputDifference(name, states[0], states[1])
            pairs = zip_longest(self._lines(old), self._lines(new))
            for number, (one, other) in enumerate(pairs, 1):
                if not self._are_alike(one, other):
                    shown = show_both(*(_show_line(line, (one, other)) for line in (one, other)))
                    both = (one, other) if one and other else None
                    return OutputDifference(f"{name} line {number}", *shown, both)
        return None

    def digest(self, output: Output) -> str:
        return digest_of(output.status, [*map(self._lines, output.streams)])

    def _lines(self, data: bytes | None) -> list[str]:
        text = (data or b"").decode("utf-8", "surrogateescape")
        for mask in self._masks:
            text = mask.sub("<masked>", text)
        return re.findall(r"[^\n]*\n|[^\n]+", text)

    def _are_alike(self, one: str | None, other: str | None) -> bool:
        if one == other or not (self._tolerance and one and other):
            return one == other
        old, new = FLOAT.split(one), FLOAT.split(other)
        return old[::2] == new[::2] and all(
            math.isclose(float(a), float(b), rel_tol=self._tolerance, abs_tol=self._tolerance)
            for a, b in zip(old[1::2], new[1::2], strict=True)
        )


def _show_line(line: str | None, both: tuple[str | None, str | None]) -> str:
    if line is None:
        return "no such line"
    ends_alike = all(one is None or one.endswith("\n") for one in both)
    return repr(line.removesuffix("\n") if ends_alike else line)

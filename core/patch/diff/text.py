"""Applies hunks to one file. A hunk goes where it says, or to the only place where it fits."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from patchgate.core.patch.diff.envelope import split_lines
from patchgate.core.patch.diff.sections import Hunk, Line, Misfit
from patchgate.core.patch.limits import MAX_PATCH_LINES, Budget, too_large


class Edit(NamedTuple):
    start: int
    stop: int
    lines: list[bytes]


def apply_hunks(
    data: bytes, hunks: list[Hunk], note: Callable[[str], None], budget: Budget
) -> bytes:
    if data.count(b"\n") > MAX_PATCH_LINES:
        raise too_large(f"edits a file of more than {MAX_PATCH_LINES:,} lines")
    target = Target(split_lines(data), note, budget)
    edits = [edit for number, hunk in enumerate(hunks, 1) for edit in target.edits(number, hunk)]
    edits.sort(key=lambda edit: edit[:2])
    for one, other in pairwise(edits):
        if other.start < one.stop or one[:2] == other[:2]:
            raise Misfit("has two hunks that change the same place", other.start + 1)
    lines, done = [], 0
    for edit in edits:
        lines += target.lines[done : edit.start] + edit.lines
        done = edit.stop
    lines += target.lines[done:]
    ended = (line if line.endswith(b"\n") else line + b"\n" for line in lines[:-1])
    return b"".join([*ended, *lines[-1:]])


class Target:
    def __init__(self, lines: list[bytes], note: Callable[[str], None], budget: Budget) -> None:
        budget.charge(steps=len(lines) // 2)
        self.lines = lines
        self._trimmed = [line.rstrip() for line in lines]
        self._note = note
        self._budget = budget
        self._shift = 0
        """How far the last hunk was from where it said."""
        self._reached = 0

    def edits(self, number: int, hunk: Hunk) -> list[Edit]:
        for lines, repairs in hunk.readings:
            old = _side(lines, without="+")
            at = self._place(number, old, hunk.start)
            if at is None:
                continue
            if hunk.may_be_cut_off and at + len(old) < len(self.lines):
                raise Misfit(f"has a patch that is cut off in hunk {number}", at + 1)
            for repair in repairs:
                self._note(repair)
            if hunk.start is not None and old:
                self._shift = at + 1 - hunk.start
            if old and (hunk.start is None or self._shift):
                self._note("placed a hunk by its text, because its line number is wrong or missing")
            self._reached = at + 1
            return self._as_edits(self._with_file_line_ends(lines, at), at)
        lines = hunk.readings[0].lines
        if self.lines or any(_side(lines, without="+")):
            raise self._misfit(number, hunk)
        self._note("read empty lines in a new file as added")
        return [Edit(0, 0, [b"".join(line.text for line in lines).rstrip(b"\n") + b"\n"])]

    def _place(self, number: int, old: list[bytes], start: int | None) -> int | None:
        if not old:
            if self.lines and (start is None or self._shift or start > len(self.lines)):
                raise Misfit(f"has no one place for hunk {number}, which has no context", start)
            return (start or 0) if self.lines else 0
        stated = {start - 1, start - 1 + self._shift} if start is not None else set()
        places = sorted(at for at in stated if self._fits(old, at)) or self._search(old)
        # Hunks come in order, which can settle what the text alone does not.
        places = [at for at in places if at >= self._reached] or places
        if len(places) > 1:
            lines = f"{places[0] + 1} and {places[1] + 1}"
            message = f"fits hunk {number} at lines {lines}, and the patch does not say which"
            raise Misfit(message, places[0] + 1)
        return places[0] if places else None

    def _fits(self, old: list[bytes], at: int) -> bool:
        self._budget.charge(steps=1 + len(old) // 16)
        return at >= 0 and self._trimmed[at : at + len(old)] == old

    def _search(self, old: list[bytes]) -> list[int]:
        rarest = min(range(len(old)), key=lambda n: len(self._index[old[n]]))
        return [at - rarest for at in self._index[old[rarest]] if self._fits(old, at - rarest)]

    @cached_property
    def _index(self) -> dict[bytes, list[int]]:
        index = defaultdict(list)
        for at, line in enumerate(self._trimmed):
            index[line].append(at)
        return index

    def _with_file_line_ends(self, lines: list[Line], at: int) -> list[Line]:
        written = [line.text for line in lines if line.sign != "+"]
        pairs = list(zip(written, self.lines[at : at + len(written)], strict=True))
        if all(ours == theirs for ours, theirs in pairs):
            return lines
        self._note("matched lines that differ in trailing whitespace or line ends")
        ends = {(_line_end(ours), _line_end(theirs)) for ours, theirs in pairs}
        ends = {pair for pair in ends if all(pair)}
        if len(ends) != 1:
            return lines
        ours, theirs = ends.pop()
        return [
            Line(sign, text.removesuffix(ours) + theirs if _line_end(text) == ours else text)
            for sign, text in lines
        ]

    @staticmethod
    def _as_edits(lines: list[Line], at: int) -> list[Edit]:
        """Context is left out, so it stays as the file has it, and hunks may share it."""
        edits, start, added = [], at, []
        for sign, text in [*lines, Line(" ", b"")]:
            if sign == "+":
                added.append(text)
                continue
            if sign == " ":
                if added or start < at:
                    edits.append(Edit(start, at, added))
                start, added = at + 1, []
            at += 1
        return edits

    def _misfit(self, number: int, hunk: Hunk) -> Misfit:
        lines = hunk.readings[-1].lines
        new = _side(lines, without="-")
        if new and any(line.sign == "+" for line in lines) and (places := self._search(new)):
            return Misfit(f"already has the change in hunk {number}", places[0] + 1)
        old = _side(lines, without="+")
        stated = max((hunk.start or 1) - 1, 0)
        at = min(self._index[old[0]], key=lambda at: abs(at - stated), default=stated)
        offset = next(n for n, line in enumerate(old) if not self._fits([line], at + n))
        expected = old[offset].decode(errors="replace")[:80]
        line = at + offset + 1
        return Misfit(f"does not have {expected!r} at line {line}, as hunk {number} expects", line)


def _side(lines: list[Line], *, without: str) -> list[bytes]:
    return [line.text.rstrip() for line in lines if line.sign != without]


def _line_end(line: bytes) -> bytes:
    return next((end for end in (b"\r\n", b"\n") if line.endswith(end)), b"")

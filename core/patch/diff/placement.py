"""Finds where damaged hunks belong in a file, and restates them in the file's exact text.

A hunk goes where its header says, or else to the only place where its text fits. Trailing
whitespace and line ends are ignored when matching, but indentation is not.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from patchgate.core.patch.diff.envelope import split_lines
from patchgate.core.patch.diff.sections import DiffLine, DoesNotApply, WrittenHunk
from patchgate.core.patch.limits import MAX_PATCH_LINES, SizeBudget, patch_too_large_error


class Replacement(NamedTuple):
    """New lines for the file's lines from `start` up to `stop`, counted from zero."""

    start: int
    stop: int
    lines: list[bytes]


def place_hunks(
    data: bytes, hunks: list[WrittenHunk], add_repair: Callable[[str], None], budget: SizeBudget
) -> list[DiffLine]:
    """Return the hunks as one that spans the whole file, which git can apply in only one way."""
    if data.count(b"\n") > MAX_PATCH_LINES:
        raise patch_too_large_error(f"edits a file of more than {MAX_PATCH_LINES:,} lines")
    lines = split_lines(data)
    placer = HunkPlacer(lines, add_repair, budget)
    replacements = [
        replacement
        for number, hunk in enumerate(hunks, 1)
        for replacement in placer.place(number, hunk)
    ]
    replacements.sort(key=lambda replacement: (replacement.start, replacement.stop))
    for one, other in pairwise(replacements):
        if other.start < one.stop or (one.start, one.stop) == (other.start, other.stop):
            raise DoesNotApply("has two hunks that change the same place", other.start + 1)

    whole: list[DiffLine] = []
    done = 0
    for start, stop, added in replacements:
        whole += [DiffLine(" ", text) for text in lines[done:start]]
        whole += [DiffLine("-", text) for text in lines[start:stop]]
        whole += [DiffLine("+", text) for text in added]
        done = stop
    whole += [DiffLine(" ", text) for text in lines[done:]]
    return _end_inner_lines(whole)


def _end_inner_lines(lines: list[DiffLine]) -> list[DiffLine]:
    """Give a line end to each line of the new file but its last, or git would join two lines."""
    last = max((at for at, line in enumerate(lines) if line.sign != "-"), default=0)
    ended = []
    for at, line in enumerate(lines):
        if at < last and line.sign != "-" and not line.text.endswith(b"\n"):
            if line.sign == " ":
                ended.append(DiffLine("-", line.text))
            ended.append(DiffLine("+", line.text + b"\n"))
        elif line.text:
            ended.append(line)
    return ended


class HunkPlacer:
    """Places the hunks of one file, in the order in which the patch gives them."""

    def __init__(
        self, lines: list[bytes], add_repair: Callable[[str], None], budget: SizeBudget
    ) -> None:
        budget.charge(steps=len(lines) // 2)
        self._lines = lines
        self._trimmed = [line.rstrip() for line in lines]
        self._add_repair = add_repair
        self._budget = budget
        self._shift = 0
        """How many lines the previous hunk was away from where its header said."""
        self._after_previous_start = 0

    def place(self, number: int, hunk: WrittenHunk) -> list[Replacement]:
        for lines, repairs in hunk.readings:
            old = _trim_side(lines, without="+")
            at = self._find_place(number, old, hunk.start)
            if at is None:
                continue
            if hunk.may_be_cut_off and at + len(old) < len(self._lines):
                raise DoesNotApply(f"has a patch that is cut off in hunk {number}", at + 1)
            for repair in repairs:
                self._add_repair(repair)
            if hunk.start is not None and old:
                self._shift = at + 1 - hunk.start
            if old and (hunk.start is None or self._shift):
                self._add_repair(
                    "placed a hunk by its text, because its line number is wrong or missing"
                )
            self._after_previous_start = at + 1
            return _list_replacements(self._adopt_line_ends(lines, at), at)
        lines = hunk.readings[0].lines
        if self._lines or any(_trim_side(lines, without="+")):
            raise self._explain_mismatch(number, hunk)
        # The file is new, so the empty lines that look like context only lost their `+`.
        self._add_repair("read empty lines in a new file as added")
        text = b"".join(line.text for line in lines).rstrip(b"\n") + b"\n"
        return [Replacement(0, 0, split_lines(text))]

    def _find_place(self, number: int, old: list[bytes], start: int | None) -> int | None:
        if not old:
            # With no text to match, only a line number that we can trust places the hunk.
            if self._lines and (start is None or self._shift or start > len(self._lines)):
                message = f"has no single place for hunk {number}, which has no context"
                raise DoesNotApply(message, start)
            return (start or 0) if self._lines else 0
        stated = {start - 1, start - 1 + self._shift} if start is not None else set()
        places = sorted(at for at in stated if self._fits(old, at)) or self._search(old)
        # Hunks come in order, which can settle what the text alone does not.
        places = [at for at in places if at >= self._after_previous_start] or places
        if len(places) > 1:
            lines = f"{places[0] + 1} and {places[1] + 1}"
            message = f"fits hunk {number} at lines {lines}, and the patch does not say which"
            raise DoesNotApply(message, places[0] + 1)
        return places[0] if places else None

    def _fits(self, old: list[bytes], at: int) -> bool:
        self._budget.charge(steps=1 + len(old) // 16)
        return at >= 0 and self._trimmed[at : at + len(old)] == old

    def _search(self, old: list[bytes]) -> list[int]:
        """Return every place where the text fits, trying only those of its rarest line."""
        rarest = min(range(len(old)), key=lambda n: len(self._places_of_line[old[n]]))
        starts = (at - rarest for at in self._places_of_line[old[rarest]])
        return [at for at in starts if self._fits(old, at)]

    @cached_property
    def _places_of_line(self) -> dict[bytes, list[int]]:
        places = defaultdict(list)
        for at, line in enumerate(self._trimmed):
            places[line].append(at)
        return places

    def _adopt_line_ends(self, lines: list[DiffLine], at: int) -> list[DiffLine]:
        """Give the hunk the file's line ends, if the two differ in the same way on every line."""
        written = [line.text for line in lines if line.sign != "+"]
        pairs = list(zip(written, self._lines[at : at + len(written)], strict=True))
        if all(in_patch == in_file for in_patch, in_file in pairs):
            return lines
        self._add_repair("matched lines that differ in trailing whitespace or line ends")
        ends = {(_get_line_end(in_patch), _get_line_end(in_file)) for in_patch, in_file in pairs}
        ends = {pair for pair in ends if all(pair)}
        if len(ends) != 1:
            return lines
        patch_end, file_end = ends.pop()
        return [
            DiffLine(line.sign, line.text.removesuffix(patch_end) + file_end)
            if _get_line_end(line.text) == patch_end
            else line
            for line in lines
        ]

    def _explain_mismatch(self, number: int, hunk: WrittenHunk) -> DoesNotApply:
        lines = hunk.readings[-1].lines
        new = _trim_side(lines, without="-")
        if new and any(line.sign == "+" for line in lines) and (places := self._search(new)):
            return DoesNotApply(f"already has the change in hunk {number}", places[0] + 1)
        # Start where the hunk's first line is nearest to its header, and name the first difference.
        old = _trim_side(lines, without="+")
        stated = max((hunk.start or 1) - 1, 0)
        at = min(self._places_of_line[old[0]], key=lambda at: abs(at - stated), default=stated)
        offset = next(n for n, line in enumerate(old) if not self._fits([line], at + n))
        expected = old[offset].decode(errors="replace")[:80]
        line = at + offset + 1
        message = f"does not have {expected!r} at line {line}, as hunk {number} expects"
        return DoesNotApply(message, line)


def _list_replacements(lines: list[DiffLine], at: int) -> list[Replacement]:
    """Leave out the context, so that it stays as the file has it, and hunks may share it."""
    replacements, start, added = [], at, []
    for sign, text in [*lines, DiffLine(" ", b"")]:
        if sign == "+":
            added.append(text)
            continue
        if sign == " ":
            if added or start < at:
                replacements.append(Replacement(start, at, added))
            start, added = at + 1, []
        at += 1
    return replacements


def _trim_side(lines: list[DiffLine], *, without: str) -> list[bytes]:
    return [line.text.rstrip() for line in lines if line.sign != without]


def _get_line_end(line: bytes) -> bytes:
    return next((end for end in (b"\r\n", b"\n") if line.endswith(end)), b"")

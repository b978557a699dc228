"""A changed file as numbered rows, in sections with some unchanged lines around each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import Literal

from patchgate.core.patch.tree import File

CONTEXT = 3
LINE_WIDTH = 500
MAX_STEPS = 25_000_000
"""Matching lines is quadratic at worst. Beyond this, a stretch is shown as replaced."""


@dataclass(frozen=True)
class Change:
    path: str
    old_path: str
    old: File | None
    new: File | None

    @property
    def is_binary(self) -> bool:
        return any(b"\0" in file.data for file in (self.old, self.new) if file)

    @property
    def labels(self) -> list[str]:
        old, new = self.old, self.new
        sizes = " to ".join(f"{len(file.data):,}" for file in (old, new) if file)
        labels = {
            "new": not old,
            "deleted": not new,
            f"moved from {self.old_path}": self.old_path != self.path,
            f"binary, {sizes} bytes": self.is_binary,
            f"{old and old.mode} to {new and new.mode}": old and new and old.mode != new.mode,
            f"{new and new.mode}": not old and new and new.mode != "file",
        }
        return [label for label, applies in labels.items() if applies]


@dataclass(frozen=True, slots=True)
class Row:
    kind: Literal["same", "removed", "added"]
    old: int | None
    new: int | None
    near: int
    """The line of the new file that it is, or that it stood before."""
    text: str
    other: str | None = None
    """The line that it replaces or is replaced by."""

    @property
    def parts(self) -> tuple[str, str, str]:
        """What comes before its edit, the edit, and what comes after."""
        text, other = _shown(self.text), _shown(self.other or "")
        start, same_end = _same_at_the_ends(text, other)
        end = len(text) - same_end
        in_common = len(text[:start].lstrip()) + same_end
        if self.other is None or 3 * in_common < len(text.strip()):
            return text, "", ""
        return text[:start], text[start:end], text[end:]

    @property
    def ending(self) -> str:
        """Named only where it is what changed."""
        if self.other is None or _line_end(self.text) == _line_end(self.other):
            return ""
        return _line_end(self.text)


def sections(change: Change) -> Iterator[list[Row]]:
    if change.is_binary:
        return
    old, new = _lines(change.old), _lines(change.new)
    same_start, same_end = _same_at_the_ends(old, new)
    start, end = max(same_start - CONTEXT, 0), max(same_end - CONTEXT, 0)
    was, now = old[start : len(old) - end], new[start : len(new) - end]
    if old == new:
        groups = []
    elif _steps_to_match(was, now) > MAX_STEPS:
        groups = [[("rewrite", 0, len(was), 0, len(now))]]
    else:
        groups = SequenceMatcher(None, was, now).get_grouped_opcodes(CONTEXT)
    for group in groups:
        spans = ((tag, *(start + at for at in bounds)) for tag, *bounds in group)
        yield [row for tag, a, b, c, d in spans for row in _rows(tag, old[a:b], new[c:d], a, c)]


def _steps_to_match(was: list[str], now: list[str]) -> int:
    """An estimate: each edit costs a pass over the lines, and each repeated line a little more."""
    known = set(pairwise(was))
    edits = sum(pair not in known for pair in pairwise(now))
    return len(was) * (edits + len(now) // 100)


def _same_at_the_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    def same(left: Sequence[str], right: Sequence[str]) -> int:
        differing = (at for at, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
        return next(differing, min(len(left), len(right)))

    start = same(old, new)
    return start, same(old[start:][::-1], new[start:][::-1])


def _rows(tag: str, was: list[str], now: list[str], old_at: int, new_at: int) -> Iterator[Row]:
    if tag == "equal":
        for n, text in enumerate(now, 1):
            yield Row("same", old_at + n, new_at + n, new_at + n, text)
        return
    pairs = list(zip_longest(was, now))
    for n, (text, other) in enumerate(pairs[: len(was)], 1):
        yield Row("removed", old_at + n, None, new_at + 1, text, other)
    for n, (other, text) in enumerate(pairs[: len(now)], 1):
        yield Row("added", None, new_at + n, new_at + n, text, other)


def _lines(file: File | None) -> list[str]:
    """As bytes, so that a form feed ends no line."""
    lines = file.data.splitlines(keepends=True) if file else []
    return [line.decode(errors="backslashreplace") for line in lines]


def _shown(line: str) -> str:
    line = line.rstrip("\r\n")
    more = f" ... ({len(line) - LINE_WIDTH:,} more characters)" if len(line) > LINE_WIDTH else ""
    return line[:LINE_WIDTH].expandtabs(4) + more


def _line_end(line: str) -> str:
    names = {"\r\n": "CRLF", "\n": "LF", "\r": "CR"}
    return next((name for end, name in names.items() if line.endswith(end)), "no newline")

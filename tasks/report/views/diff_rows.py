"""A changed file as numbered rows, in sections with some unchanged lines around each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import Literal

from patchgate.core.patch.tree import File

CONTEXT_LINES = 3
LINE_WIDTH = 500
MAX_STEPS = 25_000_000
"""Matching lines is quadratic at worst. Beyond this, a stretch is shown as replaced."""
LINE_ENDINGS = {"\r\n": "CRLF", "\n": "LF", "\r": "CR"}


@dataclass(frozen=True)
class ChangedFile:
    path: str
    old_path: str
    old: File | None
    new: File | None

    @property
    def is_binary(self) -> bool:
        return any(b"\0" in file.data for file in (self.old, self.new) if file)

    @property
    def labels(self) -> list[str]:
        """What happened to the file, apart from the edits of its lines."""
        old, new = self.old, self.new
        labels = []
        if not old:
            labels.append("new")
        if not new:
            labels.append("deleted")
        if self.old_path != self.path:
            labels.append(f"moved from {self.old_path}")
        if self.is_binary:
            sizes = " to ".join(f"{len(file.data):,}" for file in (old, new) if file)
            labels.append(f"binary, {sizes} bytes")
        if old and new and old.mode != new.mode:
            labels.append(f"{old.mode} to {new.mode}")
        if new and not old and new.mode != "file":
            labels.append(new.mode)
        return labels


@dataclass(frozen=True, slots=True, kw_only=True)
class DiffRow:
    kind: Literal["same", "removed", "added"]
    old: int | None = None
    new: int | None = None
    near: int
    """The row's line in the new file. For a removed row, it is the line that now follows."""
    text: str
    other: str | None = None
    """The line that this one replaces, or is replaced by."""

    @property
    def parts(self) -> tuple[str, str, str]:
        """The text before the edited part of the line, that part, and the text after it."""
        text, other = _prepare_line(self.text), _prepare_line(self.other or "")
        start, same_at_end = _count_same_at_ends(text, other)
        end = len(text) - same_at_end
        in_common = len(text[:start].lstrip()) + same_at_end
        # Marking the edit helps only if at least a third of the line has stayed the same.
        if self.other is None or 3 * in_common < len(text.strip()):
            return text, "", ""
        return text[:start], text[start:end], text[end:]

    @property
    def ending(self) -> str:
        """The name of the line's ending if that has changed, and otherwise nothing."""
        if self.other is None or _name_ending(self.text) == _name_ending(self.other):
            return ""
        return _name_ending(self.text)


def split_into_sections(change: ChangedFile) -> Iterator[list[DiffRow]]:
    if change.is_binary:
        return
    old, new = _read_lines(change.old), _read_lines(change.new)
    if old == new:
        return
    # Matching is slow, so the lines that are the same at both ends are left out of it.
    same_at_start, same_at_end = _count_same_at_ends(old, new)
    head, tail = max(same_at_start - CONTEXT_LINES, 0), max(same_at_end - CONTEXT_LINES, 0)
    was, now = old[head : len(old) - tail], new[head : len(new) - tail]
    if _estimate_steps(was, now) > MAX_STEPS:
        groups = [[("replace", 0, len(was), 0, len(now))]]
    else:
        groups = SequenceMatcher(None, was, now).get_grouped_opcodes(CONTEXT_LINES)
    for group in groups:
        rows: list[DiffRow] = []
        for tag, old_start, old_end, new_start, new_end in group:
            before, after = was[old_start:old_end], now[new_start:new_end]
            rows += _build_rows(tag, before, after, head + old_start, head + new_start)
        yield rows


def _estimate_steps(was: list[str], now: list[str]) -> int:
    """Each edit costs a pass over the lines, and each repeated line costs a little more."""
    known = set(pairwise(was))
    edits = sum(pair not in known for pair in pairwise(now))
    return len(was) * (edits + len(now) // 100)


def _count_same_at_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Return how many items are the same at the start, and how many of the rest at the end."""

    def count_same(left: Sequence[str], right: Sequence[str]) -> int:
        differing = (at for at, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
        return next(differing, min(len(left), len(right)))

    start = count_same(old, new)
    return start, count_same(old[start:][::-1], new[start:][::-1])


def _build_rows(
    tag: str, was: list[str], now: list[str], old_at: int, new_at: int
) -> Iterator[DiffRow]:
    """`old_at` and `new_at` count the lines of each file that come before this stretch."""
    if tag == "equal":
        for n, text in enumerate(now, 1):
            yield DiffRow(kind="same", old=old_at + n, new=new_at + n, near=new_at + n, text=text)
        return
    pairs = list(zip_longest(was, now))
    for n, (text, other) in enumerate(pairs[: len(was)], 1):
        yield DiffRow(kind="removed", old=old_at + n, near=new_at + 1, text=text, other=other)
    for n, (other, text) in enumerate(pairs[: len(now)], 1):
        yield DiffRow(kind="added", new=new_at + n, near=new_at + n, text=text, other=other)


def _read_lines(file: File | None) -> list[str]:
    # The bytes are split before they are decoded, so that a form feed does not end a line.
    lines = file.data.splitlines(keepends=True) if file else []
    return [line.decode(errors="backslashreplace") for line in lines]


def _prepare_line(line: str) -> str:
    line = line.rstrip("\r\n")
    more = f" ... ({len(line) - LINE_WIDTH:,} more characters)" if len(line) > LINE_WIDTH else ""
    return line[:LINE_WIDTH].expandtabs(4) + more


def _name_ending(line: str) -> str:
    return next((name for end, name in LINE_ENDINGS.items() if line.endswith(end)), "no newline")

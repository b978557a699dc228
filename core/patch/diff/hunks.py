"""Finds where a hunk's body ends, also when the counts in its header are wrong or missing."""

import re

from patchgate.core.patch.diff.envelope import MAIL_SEPARATOR
from patchgate.core.patch.diff.names import look_like_a_pair, read_header_name
from patchgate.core.patch.diff.sections import DiffLine, Reading, WrittenHunk

NUMBERS = re.compile(rb"@@ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d{1,9}(?:,(\d{1,9}))? *@@")
FENCE = re.compile(rb"([ \t]*)(```|~~~)")
COMMIT_START = re.compile(MAIL_SEPARATOR + rb"|commit [0-9a-f]{40}")
NEXT_PART = (b"@@", b"diff -", b"Index: ", b"Binary files ", b"```", b"~~~")
BULLET = re.compile(rb"[-+] \S|-{3,}\s*$")
BLANK = (b"\n", b"\r\n")
CHANGE = (b"-", b"+")
SIGNED = (b" ", b"-", b"+", b"\\")
SIGNATURE = b"-- \n"
RECOUNTED = "counted a hunk's lines, because its header's counts are wrong or missing"


def read_hunk(
    lines: list[bytes], at: int, *, in_git: bool, fenced: bool
) -> tuple[WrittenHunk, int]:
    """Return the hunk at `at`, which may lack its @@ line, and where the next part starts."""
    numbers = NUMBERS.match(lines[at])
    first = at + lines[at].startswith(b"@@")
    counts = (int(numbers[2] or 1), int(numbers[3] or 1)) if numbers else None
    counted = _find_counted_end(lines, first, counts, in_git) if counts else None
    end = counted or first
    while end < len(lines) and not _starts_next_part(lines, end):
        end += 1
    body = lines[first:end]
    # Before another hunk or inside a fence, nothing that looks like a change can be prose.
    prose_possible = not fenced and not (end < len(lines) and lines[end].startswith(b"@@"))
    readings = _list_readings(body, counted and counted - first, prose_possible)
    cut_off = end == len(lines) and not counted and _lacks_changes(body, counts)
    return WrittenHunk(int(numbers[1]) if numbers else None, readings, cut_off), end


def is_file_header(lines: list[bytes], at: int) -> bool:
    return lines[at].startswith(b"--- ") and _get_line(lines, at + 1).startswith(b"+++ ")


def _find_counted_end(
    lines: list[bytes], at: int, counts: tuple[int, int], in_git: bool
) -> int | None:
    """Return where the hunk ends if its header's counts are right, or None if they cannot be."""
    old, new = counts
    while old > 0 or new > 0 or _get_line(lines, at).startswith(b"\\"):
        line = _get_line(lines, at)
        if not (line.startswith(SIGNED) or line in BLANK) or _is_signature(lines, at):
            return None
        if not in_git and _names_a_file(lines, at) and _get_line(lines, at + 2).startswith(b"@@"):
            return None
        if not line.startswith((b"+", b"\\")):
            old -= 1
        if not line.startswith((b"-", b"\\")):
            new -= 1
        at += 1
    return at if old == new == 0 else None


def _starts_next_part(lines: list[bytes], at: int) -> bool:
    line = lines[at]
    if is_file_header(lines, at):
        return _get_line(lines, at + 2).startswith(b"@@") or _names_a_file(lines, at)
    return line.startswith(NEXT_PART) or bool(COMMIT_START.match(line)) or _is_signature(lines, at)


def _names_a_file(lines: list[bytes], at: int) -> bool:
    return is_file_header(lines, at) and look_like_a_pair(
        *map(read_header_name, lines[at : at + 2])
    )


def _is_signature(lines: list[bytes], at: int) -> bool:
    """Git ends a mail with `-- ` and its version."""
    return lines[at] in (SIGNATURE, b"--\n") and _get_line(lines, at + 1)[:1].isdigit()


def _get_line(lines: list[bytes], at: int) -> bytes:
    return lines[at] if at < len(lines) else b""


def _list_readings(body: list[bytes], counted: int | None, prose_possible: bool) -> list[Reading]:
    """List the ways to read a body, longest first.

    A Markdown bullet after a hunk looks like a removed line. In this order, such a line is dropped
    as prose only if the hunk does not fit the file with it.
    """
    last_change = max((n for n, line in enumerate(body, 1) if line.startswith(CHANGE)), default=0)
    if counted and (counted >= last_change or body[counted] == SIGNATURE):
        return _read_with_and_without_gap(body[:counted], None)
    longest = _find_end_of_diff_lines(body, last_change)
    readings = _read_with_and_without_gap(body[:longest], RECOUNTED)
    if not prose_possible:
        return readings
    if counted and _is_prose(body[counted:], after_counts=True):
        return readings + _read_with_and_without_gap(body[:counted], "ignored text after a hunk")
    shortest = _find_end_of_diff_lines(body, 0)
    if shortest < longest and _is_prose(body[shortest:], after_counts=False):
        return readings + _read_with_and_without_gap(body[:shortest], RECOUNTED)
    return readings


def _find_end_of_diff_lines(body: list[bytes], at: int) -> int:
    while at < len(body) and (body[at].startswith(SIGNED) or body[at] in BLANK):
        at += 1
    return at


def _is_prose(rest: list[bytes], *, after_counts: bool) -> bool:
    opening = next(line for line in rest if line not in BLANK)
    if after_counts and not opening.startswith(SIGNED):
        return True
    changes = (line for line in rest if line.startswith(CHANGE))
    return not rest[0].startswith(SIGNED) and all(map(BULLET.match, changes))


def _read_with_and_without_gap(body: list[bytes], repair: str | None) -> list[Reading]:
    """Empty lines at the end may be trimmed context, or only a gap before what follows."""
    end = len(body)
    while end and body[end - 1] in BLANK:
        end -= 1
    readings = [_read_body(body, repair)]
    return readings if end == len(body) else [*readings, _read_body(body[:end], RECOUNTED)]


def _read_body(body: list[bytes], repair: str | None) -> Reading:
    repairs = {repair} if repair else set()
    lines: list[DiffLine] = []
    for written in body:
        line = written if written.endswith(b"\n") else written + b"\n"
        if line.startswith(b"\\"):
            if lines:
                lines[-1] = DiffLine(lines[-1].sign, lines[-1].text.removesuffix(b"\n"))
        elif line.startswith(CHANGE):
            lines.append(DiffLine("-" if line.startswith(b"-") else "+", line[1:]))
        else:
            lines.append(DiffLine(" ", line.removeprefix(b" ")))
            if not line.startswith(b" "):
                repairs.add("restored the leading space of context lines")
    return Reading(lines, sorted(repairs))


def _lacks_changes(body: list[bytes], counts: tuple[int, int] | None) -> bool:
    """Whether the header promises more lines than there are, and not only more context."""
    if counts is None or not body or not body[-1].startswith(CHANGE):
        return False
    old = counts[0] - sum(not line.startswith((b"+", b"\\")) for line in body)
    new = counts[1] - sum(not line.startswith((b"-", b"\\")) for line in body)
    return old != new and min(old, new) >= 0

"""Writes one repaired section in the exact form that `git apply` expects."""

from patchgate.core.patch.diff.sections import DiffLine, Section
from patchgate.core.patch.tree import INDEX_MODES, Mode

NO_FILE = b"/dev/null"
NO_NEWLINE = b"\n\\ No newline at end of file\n"


def format_section(
    section: Section, old_mode: Mode | None, new_mode: Mode | None, lines: list[DiffLine]
) -> bytes:
    """A mode of None means that there is no file on that side. `lines` span the whole file."""
    old, new = section.old or "", section.new or ""
    left, right = _quote(f"a/{old}"), _quote(f"b/{new}")
    text = b"diff --git %s %s\n" % (left, right)
    text += _format_modes(old_mode, new_mode, renamed=section.action == "rename")
    if section.action in ("rename", "copy"):
        verb = section.action.encode()
        text += b"%s from %s\n%s to %s\n" % (verb, _quote(old), verb, _quote(new))
    if section.binary_hunks and new_mode:
        return text + _format_binary_hunk(section)
    if any(line.sign != " " for line in lines):
        text += b"--- %s\n+++ %s\n" % (
            left if old_mode else NO_FILE,
            right if new_mode else NO_FILE,
        )
        text += _format_hunk(lines)
    return text


def _format_modes(old: Mode | None, new: Mode | None, *, renamed: bool) -> bytes:
    # Unless a rename states the mode, git overlooks that a link makes room for a folder.
    if old and new and (old != new or renamed):
        return f"old mode {INDEX_MODES[old]}\nnew mode {INDEX_MODES[new]}\n".encode()
    if new and not old:
        return f"new file mode {INDEX_MODES[new]}\n".encode()
    if old and not new:
        return f"deleted file mode {INDEX_MODES[old]}\n".encode()
    return b""


def _format_hunk(lines: list[DiffLine]) -> bytes:
    old = sum(line.sign != "+" for line in lines)
    new = sum(line.sign != "-" for line in lines)
    # An empty side starts at line 0.
    header = b"@@ -%d,%d +%d,%d @@\n" % (min(old, 1), old, min(new, 1), new)
    return header + b"".join(
        sign.encode() + (text if text.endswith(b"\n") else text + NO_NEWLINE)
        for sign, text in lines
    )


def _format_binary_hunk(section: Section) -> bytes:
    hunk = section.binary_hunks[0]
    kind = "delta" if hunk.is_delta else "literal"
    header = f"index {section.old_id}..{section.new_id}\nGIT binary patch\n{kind} {hunk.size}\n"
    return header.encode() + b"".join(line + b"\n" for line in hunk.lines) + b"\n"


def _quote(path: str) -> bytes:
    """Quote as git does. Any byte may be written in octal, so we need no table of escapes."""
    return b'"%s"' % b"".join(b"\\%03o" % byte for byte in path.encode("utf-8", "surrogateescape"))

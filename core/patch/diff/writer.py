"""Writes changes as a patch that `git apply` takes."""

import base64
import difflib
import hashlib
import io
import string
import zlib
from collections.abc import Iterator

from patchgate.core.patch.tree import Changes, File, Tree

MODES = {"file": b"100644", "executable": b"100755", "link": b"120000"}
NO_FILE = b"/dev/null"
LENGTH_LETTERS = (string.ascii_uppercase + string.ascii_lowercase).encode()


def write_patch(base: Tree, changes: Changes, prefix: str = "") -> bytes:
    """git takes paths from the repository's root, and silently skips others, so give the prefix."""
    files = (_lines(prefix + path, base.get(path), changes[path]) for path in sorted(changes))
    return b"".join(line for lines in files for line in lines)


def changed_lines(base: Tree, changes: Changes) -> int:
    """Added and removed ones together."""
    hunks = (_hunks(base.get(path), file) for path, file in changes.items())
    return sum(line[:1] in b"+-" for lines in hunks for line in lines)


def _lines(path: str, old: File | None, new: File | None) -> Iterator[bytes]:
    if old and new and (old.mode == "link") != (new.mode == "link"):
        yield from _section(path, old, None)
        yield from _section(path, None, new)
    elif old != new:
        yield from _section(path, old, new)


def _section(path: str, old: File | None, new: File | None) -> Iterator[bytes]:
    left, right = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield b"diff --git %s %s\n" % (left, right)
    if new and not old:
        yield b"new file mode %s\n" % MODES[new.mode]
    elif old and not new:
        yield b"deleted file mode %s\n" % MODES[old.mode]
    elif old and new and old.mode != new.mode:
        yield b"old mode %s\nnew mode %s\n" % (MODES[old.mode], MODES[new.mode])
    if _data(old) == _data(new):
        return
    if b"\0" in _data(old) or b"\0" in _data(new):
        yield b"index %s..%s\n" % (blob_id(old), blob_id(new))
        yield from _literal(_data(new))
    else:
        yield b"--- %s\n+++ %s\n" % (left if old else NO_FILE, right if new else NO_FILE)
        yield from _hunks(old, new)


def _data(file: File | None) -> bytes:
    return file.data if file else b""


def _hunks(old: File | None, new: File | None) -> Iterator[bytes]:
    was, now = (io.BytesIO(_data(file)).readlines() for file in (old, new))
    for line in list(difflib.diff_bytes(difflib.unified_diff, was, now))[2:]:
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _literal(data: bytes) -> Iterator[bytes]:
    yield b"GIT binary patch\nliteral %d\n" % len(data)
    packed = io.BytesIO(zlib.compress(data))
    while piece := packed.read(len(LENGTH_LETTERS)):
        yield b"%c%s\n" % (LENGTH_LETTERS[len(piece) - 1], base64.b85encode(piece, pad=True))
    yield b"\n"


def blob_id(file: File | None) -> bytes:
    if file is None:
        return b"0" * 40
    blob = b"blob %d\0%s" % (len(file.data), file.data)
    return hashlib.sha1(blob, usedforsecurity=False).hexdigest().encode()


def _quoted(path: str) -> bytes:
    name = path.encode("utf-8", "surrogateescape")
    escaped = b"".join(
        b"%c" % byte if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte
        for byte in name
    )
    return name if escaped == name and b" " not in name else b'"%s"' % escaped

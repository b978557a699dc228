"""Refuses a patch that would unpack to too much, before git is given it."""

import base64
import re
import zlib
from collections.abc import Sequence

from patchgate.core.patch.diff.sections import BinaryHunk, Section
from patchgate.core.patch.limits import SizeBudget, patch_too_large_error
from patchgate.core.patch.tree import Tree

# A delta starts with the sizes of its source and of its result, in up to ten bytes each.
DELTA_HEADER_BYTES = 20
BINARY_DATA = re.compile(rb"^GIT binary patch\n(?:literal|delta) ", re.MULTILINE)


def check_unpacked_size(sections: Sequence[Section], base: Tree) -> None:
    """Charge for each file that git would hold in memory. A short patch can copy a large file."""
    files, backward_hunks = SizeBudget(), SizeBudget()
    sizes: dict[str | None, int] = {}
    for section in sections:
        source = base.get(section.old or "")
        size = sizes.get(section.old, len(source.data) if source else 0)
        size += sum(len(line.text) for line in section.list_added_lines())
        if section.binary_hunks:
            forward, *backward = section.binary_hunks
            size = max(forward.size, _read_result_size(forward))
            # Git unpacks the hunk that would undo the change too, though it does not apply it.
            backward_hunks.charge(size=sum(hunk.size for hunk in backward))
        if section.action != "delete":
            files.charge(size=size)
        sizes[section.new] = size


def require_measured(data: bytes, sections: Sequence[Section]) -> None:
    """Refuse binary data that the parser skipped. Git takes a header's lines in any order."""
    if len(BINARY_DATA.findall(data)) > sum(bool(section.binary_hunks) for section in sections):
        raise patch_too_large_error("has binary data of unknown size, after a malformed header")


def _read_result_size(hunk: BinaryHunk) -> int:
    """Return the size of the file that the hunk makes, or 0 if git will find it damaged."""
    if not hunk.is_delta:
        return hunk.size
    unpacker, header = zlib.decompressobj(), b""
    try:
        for line in hunk.lines:
            header += unpacker.decompress(_decode_line(line))
            if len(header) >= DELTA_HEADER_BYTES:
                break
    except (ValueError, zlib.error):
        return 0
    # Each byte holds seven bits of a size, lowest first. Its top bit says that more follow.
    sizes, size, shift = [], 0, 0
    for byte in header[:DELTA_HEADER_BYTES]:
        size |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            sizes.append(size)
            size, shift = 0, 0
    return sizes[1] if len(sizes) > 1 else size


def _decode_line(line: bytes) -> bytes:
    """Decode base85. The first letter gives the length: A to Z, then a to z, for 1 to 52 bytes."""
    length = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz".index(line[:1]) + 1
    return base64.b85decode(line[1:])[:length]

"""Applies git's binary patches: base85 of zlib, holding the new content or a delta."""

import base64
import io
import zlib

from patchgate.core.patch.diff.sections import Binary, Misfit
from patchgate.core.patch.limits import Budget


def apply_binary(old: bytes, binary: Binary, budget: Budget) -> bytes:
    budget.charge(size=binary.size)
    try:
        packed = b"".join(map(_decode_line, binary.lines))
        unpacker = zlib.decompressobj()
        data = unpacker.decompress(packed, binary.size + 1)
        if len(data) != binary.size or not unpacker.eof:
            raise ValueError("its size is not as stated")
        return _apply_delta(old, io.BytesIO(data), budget) if binary.is_delta else data
    except (ValueError, IndexError, zlib.error) as error:
        raise Misfit(f"has a damaged binary patch ({error})") from None


def _decode_line(line: bytes) -> bytes:
    """The first letter gives the line's length: A to Z, then a to z, for 1 to 52 bytes."""
    length = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz".index(line[:1]) + 1
    return base64.b85decode(line[1:])[:length]


def _apply_delta(old: bytes, delta: io.BytesIO, budget: Budget) -> bytes:
    if _varint(delta) != len(old):
        raise Misfit("is not the file that its binary patch was made from")
    size = _varint(delta)
    budget.charge(size=size)
    new = bytearray()
    while len(new) <= size and (instruction := delta.read(1)):
        budget.charge(steps=1)
        code = instruction[0]
        if code & 0x80:
            offset = _sparse_number(delta, code, 4)
            new += old[offset : offset + (_sparse_number(delta, code >> 4, 3) or 0x10000)]
        else:
            new += delta.read(code)
    if len(new) != size:
        raise ValueError("its result is not of the stated size")
    return bytes(new)


def _varint(delta: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = delta.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError("a size has no end")


def _sparse_number(delta: io.BytesIO, present: int, width: int) -> int:
    """A little-endian number of which only the bytes flagged in `present` are stored."""
    return sum(delta.read(1)[0] << 8 * n for n in range(width) if present >> n & 1)

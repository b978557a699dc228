"""Sums up the part of a value that is too long to send. A witness's script may carry this file.

Values that differ get different digests. Values that count as the same may too, through the order
of a set, a new attribute or a float within tolerance, so a digest is only a reason to look closer.
"""

from __future__ import annotations

import contextlib
import datetime
import decimal
import hashlib
import pickle
from collections.abc import Callable
from typing import Any

DIGEST_MARK = "...#"
MAX_DIGESTED_BYTES = 4 << 20
PICKLED_AS_THEY_ARE = (datetime.date, datetime.timedelta, decimal.Decimal)


class Digester:
    """Makes the digests for one value. Together they read no more than MAX_DIGESTED_BYTES."""

    def __init__(self, describe: Callable[[Any], str]) -> None:
        """`describe` gives the text that stands for an object which is not built-in data."""
        self.bytes_left = MAX_DIGESTED_BYTES
        self._describe = describe

    def digest(self, value: Any) -> str:
        hasher = _Hasher(self)
        with contextlib.suppress(OverflowError, RecursionError, ValueError):
            _Walker(hasher, self._describe).dump(value)
        return DIGEST_MARK + hasher.hash.hexdigest()[:12]


class _Hasher:
    def __init__(self, digester: Digester) -> None:
        self.hash = hashlib.sha256()
        self._digester = digester

    def write(self, data: Any) -> None:
        self.hash.update(data)
        self._digester.bytes_left -= len(data)
        if self._digester.bytes_left < 0:
            raise OverflowError


class _Walker(pickle.Pickler):
    """Pickle walks built-in data many times faster than Python can. Nothing loads its output."""

    def __init__(self, hasher: _Hasher, describe: Callable[[Any], str]) -> None:
        super().__init__(hasher, protocol=4)
        self.fast = True  # Otherwise it would matter which equal parts are one object.
        self._describe = describe

    def reducer_override(self, value: Any) -> Any:
        if value is str or type(value) in PICKLED_AS_THEY_ARE:
            return NotImplemented
        if type(value) is type and value in PICKLED_AS_THEY_ARE:
            return NotImplemented
        return str, (self._describe(value),)

"""Hides the parts of a response or a row that are new in every run.

Running the base twice shows which fields vary, but then hides the whole field. A page with one
token in it is still worth comparing. A witness's script may carry this file.
"""

from __future__ import annotations

import calendar
import contextlib
import email.utils
import re
import time
from typing import Any

ISO_TIME = re.compile(r"(\d{4})-(\d\d)-(\d\d)[T ](\d\d):(\d\d):(\d\d)(?:\.\d+)?")
HTTP_TIME = re.compile(r"[A-Z][a-z]{2}, \d\d[ -][A-Z][a-z]{2}[ -]\d{4} \d\d:\d\d:\d\d GMT")
RANDOM_UUID = re.compile(
    r"\b[0-9a-f]{8}-?[0-9a-f]{4}-?[147][0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}\b"
)
FIXED_TEXTS = [
    (re.compile(r"(?i)((?:csrf|xsrf|nonce)[^<>\n]{0,60}?[\"'=])[\w.+/-]{20,}=*"), r"\1<token>"),
    (re.compile(r"\beyJ[\w-]+\.[\w-]+\.[\w-]+"), "<token>"),
    (re.compile(r"\b(pbkdf2|scrypt|argon2|bcrypt|md5)([\w:]*)\$[\w$=,+/.]{20,}"), r"\1\2$<hash>"),
    (re.compile(r"\$(2[aby]|argon2\w*)\$[\w$=,+/.]{20,}"), r"$\1$<hash>"),
    (re.compile(r" at 0x[0-9a-f]{6,}"), ""),
    (re.compile(r"[^\s\"'=]*/pytest-of-[^/]+/pytest-\d+/[^/\s\"']+"), "<temporary>"),
    (re.compile(r"[^\s\"'=]*/tmp[a-z0-9_]{8}\b"), "<temporary>"),
]
# Time zones and the lifetimes of tokens are whole quarters of an hour.
QUARTER_HOUR = 900
MAX_SECONDS_OLD = 60
DAY = 86_400
MAX_DAYS_AHEAD = 400


class Masks:
    """Masks the texts of one run. The same UUID gets the same number wherever it appears."""

    def __init__(self) -> None:
        self._uuids: dict[str, int] = {}

    def apply(self, value: Any) -> Any:
        """Return the value as JSON. Anything that JSON has no form for becomes its text."""
        if isinstance(value, dict):
            return {self._mask_text(str(key)): self.apply(part) for key, part in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.apply(part) for part in value]
        # NaN is not equal to itself, and so would always be a difference.
        if value is None or (type(value) in (bool, int, float) and value == value):
            return value
        return self._mask_text(str(bytes(value) if isinstance(value, memoryview) else value))

    def _mask_text(self, text: str) -> str:
        for pattern, fixed in FIXED_TEXTS:
            text = pattern.sub(fixed, text)
        text = RANDOM_UUID.sub(self._number_uuid, text)
        return HTTP_TIME.sub(_mask_time, ISO_TIME.sub(_mask_time, text))

    def _number_uuid(self, found: re.Match[str]) -> str:
        number = self._uuids.setdefault(found[0].replace("-", ""), len(self._uuids) + 1)
        return f"<uuid{number}>"


def _mask_time(found: re.Match[str]) -> str:
    """Mask a time that was worked out from the clock. Any other date is data, and is kept."""
    with contextlib.suppress(ValueError, TypeError):
        parts: Any = tuple(map(int, found.groups())) or email.utils.parsedate(found[0])
        ahead = calendar.timegm(parts) - time.time()
        quarters = round(ahead / QUARTER_HOUR)
        age = quarters * QUARTER_HOUR - ahead
        if -1 <= age <= MAX_SECONDS_OLD and -DAY <= ahead <= MAX_DAYS_AHEAD * DAY:
            return f"<now{quarters * 15:+d}min>" if quarters else "<now>"
    return found[0]

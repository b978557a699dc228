"""How long a forge asks its client to wait. GitHub may ban a client that does not."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

DEFAULT_WAIT_SECONDS = 60
"""GitHub's minimum, for an answer that names no time."""


def read_wait(response: httpx.Response) -> float | None:
    """Return the seconds until the request may be sent again, or None if it was not put off."""
    status, headers = response.status_code, response.headers
    if status not in (403, 429, 503):
        return None
    with suppress(ValueError):
        if retry_after := headers.get("Retry-After", ""):
            if retry_after.isdecimal():
                return max(1, int(retry_after))
            return max(1, parsedate_to_datetime(retry_after).timestamp() - time.time())
        if headers.get("X-RateLimit-Remaining") == "0":
            return max(1, int(headers.get("X-RateLimit-Reset", "")) - time.time())
    is_limited = status == 429 or "rate limit" in response.text.lower()
    return DEFAULT_WAIT_SECONDS if is_limited else None

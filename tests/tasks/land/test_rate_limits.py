"""A forge that asks for a wait gets it. The clock is a stand-in, so nothing really waits."""

import time
from email.utils import formatdate

import httpx
import pytest

from patchgate.core.errors import CannotJudge, Outage
from patchgate.tasks.land.forge.remote import find_remote
from patchgate.tasks.land.forge.rest import Rest

NOW = 1_800_000_000


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "github-0123456789")
    monkeypatch.setattr(time, "time", lambda: NOW)
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    return waits


def forge_that_answers(*responses):
    forge, remaining = Rest(find_remote("http://127.0.0.1/a/b", "github", ".")), iter(responses)
    forge.close()
    forge._client = httpx.Client(transport=httpx.MockTransport(lambda _: next(remaining)))
    return forge


@pytest.mark.parametrize(
    ("status", "headers", "message", "seconds"),
    [
        (403, {"Retry-After": "90"}, "Slow down", 90),
        (503, {"Retry-After": formatdate(NOW + 30, usegmt=True)}, "", 30),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(NOW + 200)}, "", 200),
        (403, {}, "You have exceeded a secondary rate limit.", 60),
        (429, {"Retry-After": "soon"}, "", 60),
    ],
)
def test_a_request_is_sent_again_after_the_wait(waits, status, headers, message, seconds):
    limited = httpx.Response(status, headers=headers, json={"message": message})
    forge = forge_that_answers(limited, httpx.Response(200, json={"id": 1}))

    assert (forge.send("POST", "statuses/a"), waits) == ({"id": 1}, [seconds])


def test_a_wait_that_is_too_long_ends_the_command_without_a_retry(waits):
    forge = forge_that_answers(httpx.Response(429, headers={"Retry-After": "3600"}))

    with pytest.raises(CannotJudge, match="wait of 3600 s") as raised:
        forge.get("")

    assert (waits, isinstance(raised.value, Outage)) == ([], False)

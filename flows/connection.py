"""Brackets a flow run: the server answers before it, and has heard everything after it."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect import get_client
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

from patchgate.core.errors import Outage
from patchgate.core.redaction import redact

DRAIN_SECONDS = 20


@contextmanager
def connected() -> Iterator[None]:
    try:
        with get_client(sync_client=True) as client:
            client.hello().raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError, ValueError) as error:
        raise _unreachable(error) from error
    try:
        yield
    except httpx.HTTPError as error:
        raise _unreachable(error) from error
    finally:
        # Task runs reach the server as events, from a queue that must empty before we leave.
        APILogWorker.drain_all(timeout=DRAIN_SECONDS)
        EventsWorker.drain_all(timeout=DRAIN_SECONDS)


def _unreachable(error: Exception) -> Outage:
    said = redact(str(error.__cause__ or error)).partition("\n")[0]
    return Outage(
        "prefect-unreachable",
        f"The Prefect server that your settings name does not answer as it should: {said}",
        "Start it or correct PREFECT_API_URL. Set PREFECT_API_URL= (empty) to do without it.",
    )

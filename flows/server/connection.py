"""Makes sure that the server answers before a flow run, and has heard everything after it."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect import get_client
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

from patchgate.core.errors import Outage
from patchgate.core.redaction import redact

MAX_DRAIN_SECONDS = 20


@contextmanager
def connect() -> Iterator[None]:
    try:
        with get_client(sync_client=True) as client:
            client.hello().raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError, ValueError) as error:
        raise _unreachable_error(error) from error
    try:
        yield
    except httpx.HTTPError as error:
        raise _unreachable_error(error) from error
    finally:
        # Logs and task runs reach the server from queues, which must empty before we leave.
        APILogWorker.drain_all(timeout=MAX_DRAIN_SECONDS)
        EventsWorker.drain_all(timeout=MAX_DRAIN_SECONDS)


def _unreachable_error(error: Exception) -> Outage:
    first_line = redact(str(error.__cause__ or error)).partition("\n")[0]
    return Outage(
        "prefect-unreachable",
        f"The Prefect server that your settings name does not answer as it should: {first_line}",
        "Start it or correct PREFECT_API_URL. Set PREFECT_API_URL= (empty) to do without it.",
    )

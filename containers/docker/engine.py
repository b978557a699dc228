"""The connection to the Docker engine."""

from collections.abc import Iterator
from contextlib import contextmanager

import docker
from docker.errors import DockerException
from requests import RequestException
from urllib3.exceptions import HTTPError

from ...core.errors import Outage

FIRST_ANSWER_SECONDS = 5
ANSWER_SECONDS = 120
LABEL = "dev.patchgate"
ENGINE_ERRORS = (DockerException, RequestException, HTTPError)

Engine = docker.APIClient


def connect() -> Engine:
    with reporting("Docker did not answer"):
        engine = docker.from_env(timeout=FIRST_ANSWER_SECONDS).api
    engine.timeout = ANSWER_SECONDS
    return engine


@contextmanager
def reporting(what: str) -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        remedy = "Check that `docker info` works for this user, or pass --sandbox local."
        raise Outage("docker-unavailable", f"{what}: {reason(error)}.", remedy) from error


def reason(error: BaseException) -> str:
    """The engine's own words, or the innermost cause, which the SDK wraps several times."""
    if explanation := getattr(error, "explanation", None):
        return str(explanation).rstrip(".")
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(getattr(error, "strerror", None) or error).rstrip(".")

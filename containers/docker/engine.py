"""The connection to the Docker engine."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import docker
from docker.errors import DockerException
from requests import RequestException
from urllib3.exceptions import HTTPError

from patchgate.containers.docker.credentials import Credentials
from patchgate.core.errors import Outage

FIRST_ANSWER_SECONDS = 5
ANSWER_SECONDS = 120
PING_SECONDS = 20
ORPHAN_SECONDS = 600
LABEL = "dev.patchgate"
ENGINE_ERRORS = (DockerException, RequestException, HTTPError)

Engine = docker.APIClient


def connect(credentials: type[Credentials] = Credentials) -> Engine:
    with as_outage("Docker did not answer"):
        engine: Any = docker.from_env(timeout=FIRST_ANSWER_SECONDS).api
    engine.timeout = ANSWER_SECONDS
    engine._auth_configs = credentials(engine._auth_configs)
    return engine


def describe_helper_failures(engine: Engine) -> str:
    """Return, in brackets, what each credential helper that failed on this connection said."""
    credentials = getattr(engine, "_auth_configs", None)
    return credentials.describe_failures() if isinstance(credentials, Credentials) else ""


def require_answer() -> None:
    with (
        as_outage("Docker stopped answering"),
        closing(docker.from_env(timeout=PING_SECONDS)) as client,
    ):
        client.ping()


def remove_orphans(engine: Engine) -> None:
    """Remove the containers whose owners were killed before they could start them.

    A container that did start ends with its owner, and removes itself.
    """
    never_started = {"label": f"{LABEL}=sandbox", "status": ["created", "exited", "dead"]}
    with suppress(*ENGINE_ERRORS):
        for container in engine.containers(all=True, filters=never_started):
            if time.time() - container["Created"] > ORPHAN_SECONDS:
                engine.remove_container(container["Id"], v=True)


@contextmanager
def as_outage(what: str) -> Iterator[None]:
    """Turn an error of the engine into an Outage whose message starts with `what`."""
    try:
        yield
    except ENGINE_ERRORS as error:
        remedy = "Check that `docker info` works for this user."
        raise Outage("docker-unavailable", f"{what}: {describe_error(error)}.", remedy) from error


def describe_error(error: BaseException) -> str:
    """Return the engine's own words, or else the innermost cause, which the SDK wraps."""
    if explanation := getattr(error, "explanation", None):
        return str(explanation).rstrip(".")
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(getattr(error, "strerror", None) or error).rstrip(".")

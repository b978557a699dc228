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
    with reporting("Docker did not answer"):
        engine: Any = docker.from_env(timeout=FIRST_ANSWER_SECONDS).api
    engine.timeout = ANSWER_SECONDS
    engine._auth_configs = credentials(engine._auth_configs)
    return engine


def helper_failures(engine: Engine) -> str:
    """What the credential helpers that have failed on this connection said, in brackets."""
    credentials = getattr(engine, "_auth_configs", None)
    return credentials.describe_failures() if isinstance(credentials, Credentials) else ""


def require_answer() -> None:
    with (
        reporting("Docker stopped answering"),
        closing(docker.from_env(timeout=PING_SECONDS)) as client,
    ):
        client.ping()


def remove_orphans(engine: Engine) -> None:
    """A sandbox ends with its owner, unless the owner was killed before it could start it."""
    never_started = {"label": f"{LABEL}=sandbox", "status": ["created", "exited", "dead"]}
    with suppress(*ENGINE_ERRORS):
        for container in engine.containers(all=True, filters=never_started):
            if time.time() - container["Created"] > ORPHAN_SECONDS:
                engine.remove_container(container["Id"], v=True)


@contextmanager
def reporting(what: str) -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        remedy = "Check that `docker info` works for this user."
        raise Outage("docker-unavailable", f"{what}: {reason(error)}.", remedy) from error


def reason(error: BaseException) -> str:
    """The engine's own words, or the innermost cause, which the SDK wraps several times."""
    if explanation := getattr(error, "explanation", None):
        return str(explanation).rstrip(".")
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(getattr(error, "strerror", None) or error).rstrip(".")

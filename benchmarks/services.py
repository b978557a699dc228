"""Servers on loopback, for as long as a measurement needs them."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import boto3
import httpx

from patchgate.flows.server.settings import IN_BULK, QUIET

from .processes import BenchmarkError

START_SECONDS = 300
BUCKET = "gate"


class Service(NamedTuple):
    pid: int
    variables: dict[str, str]
    """What a client needs."""


@contextmanager
def minio() -> Iterator[Service]:
    user, password = "benchmark", "benchmark-secret"
    quiet = dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off")
    env = {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password, **quiet}
    words = ["minio", "server", "data", "--address", "127.0.0.1:{port}"]
    with serving(words, "/minio/health/cluster", env) as (pid, url):
        keys = {"aws_access_key_id": user, "aws_secret_access_key": password}
        boto3.client("s3", endpoint_url=url, **keys).create_bucket(Bucket=BUCKET)
        variables = {name.upper(): value for name, value in keys.items()}
        yield Service(
            pid, variables | {"AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true"}
        )


@contextmanager
def prefect() -> Iterator[Service]:
    words = [sys.executable, "-m", "prefect", "server", "start", "--port", "{port}", "--no-ui"]
    with tempfile.TemporaryDirectory() as home:
        env = {**QUIET, "PREFECT_HOME": home, "PREFECT_SERVER_API_HOST": "127.0.0.1"} | IN_BULK
        with serving(words, "/api/health", env) as (pid, url):
            yield Service(pid, {"PREFECT_API_URL": f"{url}/api", "PREFECT_HOME": home})


@contextmanager
def serving(words: list[str], health: str, env: Mapping[str, str]) -> Iterator[tuple[int, str]]:
    if not shutil.which(words[0]):
        raise BenchmarkError(f"{words[0]} is not on PATH; conda-forge has it")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, command = f"http://127.0.0.1:{port}", [word.format(port=port) for word in words]
    silent = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, env={**os.environ, **env}, **silent) as server,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _answers(url + health):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise BenchmarkError(f"`{' '.join(command)}` did not start")
                time.sleep(0.3)
            yield server.pid, url
        finally:
            server.kill()


def _answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.HTTPError:
        return False

"""Starts the servers that a project's tests need. Each run of the tests gets new, empty ones."""

from __future__ import annotations

import contextlib
import glob
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from . import files, workspace

START_SECONDS = 60
STOP_SECONDS = 10
HOST = "127.0.0.1"
READY = b"ready to accept connections"
"""Both servers log this once they take connections."""
# The data is thrown away, and a sandbox may have neither /dev/shm nor /var/run.
POSTGRESQL_SETTINGS = (
    *("fsync=off", "full_page_writes=off", "synchronous_commit=off", "shared_buffers=32MB"),
    *("dynamic_shared_memory_type=mmap", "unix_socket_directories=", f"listen_addresses={HOST}"),
)


class Server(NamedTuple):
    command: list[str]
    """It is run in the server's own folder."""
    template: Path | None = None
    """What that folder holds at first."""


class Unavailable(Exception):
    pass


_servers: list[Server] = []


def prepare(names: Sequence[str]) -> str | None:
    """Set the servers up and try them. Return what went wrong, if anything did."""
    makers = {"postgresql": _prepare_postgresql, "redis": _prepare_redis}
    try:
        _servers[:] = [makers[name]() for name in names]
        with running():
            return None
    except Unavailable as trouble:
        return str(trouble)


@contextlib.contextmanager
def running() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for server in _servers:
            stack.enter_context(_run(server))
        yield


def _prepare_postgresql() -> Server:
    """The user and the database are those that the settings' variables name, if they name any."""
    given = workspace.environment()
    url = urlsplit(given.get("DATABASE_URL", ""))
    user = given.get("PGUSER") or url.username or "postgres"
    database = given.get("PGDATABASE") or url.path.strip("/") or "postgres"
    port = _choose_port(url.port or int(given.get("PGPORT") or 5432))
    program = _find_program("postgres", "/usr/lib/postgresql/*/bin")
    template = workspace.scratch("postgresql")
    options = ["--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C.UTF-8"]
    _set_up([_find_program("initdb", "/usr/lib/postgresql/*/bin"), "-U", user, *options], template)
    settings = [word for setting in POSTGRESQL_SETTINGS for word in ("-c", setting)]
    if database != "postgres":
        command = [program, "--single", *settings, "-D", ".", "postgres"]
        _set_up(command, template, f'CREATE DATABASE "{database}"\n')
    workspace.add_default_variables(
        PGHOST=HOST,
        PGPORT=str(port),
        PGUSER=user,
        PGDATABASE=database,
        DATABASE_URL=f"postgresql://{user}@{HOST}:{port}/{database}",
    )
    command = [program, "-D", ".", "-p", str(port), *settings]
    return Server(command, template)


def _prepare_redis() -> Server:
    port = _choose_port(urlsplit(workspace.environment().get("REDIS_URL", "")).port or 6379)
    workspace.add_default_variables(REDIS_URL=f"redis://{HOST}:{port}/0")
    command = [_find_program("redis-server"), "--bind", HOST, "--port", str(port), "--save", ""]
    return Server(command)


def _choose_port(usual: int) -> int:
    """A sandbox with no network of its own shares its ports with the host and the other side."""
    if all(name == "lo" for _, name in socket.if_nameindex()):
        return usual
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def _find_program(name: str, debian_folders: str = "") -> str:
    """Debian keeps PostgreSQL's programs off the path, in a folder for each version."""
    folders = [*sorted(glob.glob(debian_folders), reverse=True), workspace.environment()["PATH"]]
    found = shutil.which(name, path=":".join(folders))
    if not found:
        raise Unavailable(f"the sandbox has no program called {name}")
    return found


def _set_up(command: list[str], folder: Path, script: str = "") -> None:
    variables = {**workspace.environment(), "PGDATA": str(folder)}
    done = subprocess.run(
        command, input=script, cwd=folder, env=variables, capture_output=True, text=True
    )
    if done.returncode:
        raise Unavailable(f"{Path(command[0]).name} failed: {done.stderr.strip()[-300:]}")


@contextlib.contextmanager
def _run(server: Server) -> Iterator[None]:
    folder = workspace.scratch("server")
    if server.template:
        shutil.copytree(server.template, folder, dirs_exist_ok=True)
    log = folder / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            server.command,
            cwd=folder,
            env=workspace.environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        _wait_until_ready(process, log, server)
        yield
    finally:
        # On this signal, PostgreSQL ends its own processes without waiting for its clients.
        process.send_signal(signal.SIGQUIT if server.template else signal.SIGKILL)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)
        files.remove(folder)


def _wait_until_ready(process: subprocess.Popen[bytes], log: Path, server: Server) -> None:
    deadline = time.monotonic() + START_SECONDS
    while READY not in log.read_bytes().lower():
        if process.poll() is not None or time.monotonic() > deadline:
            ending = log.read_text(errors="replace").strip()[-300:]
            raise Unavailable(f"{Path(server.command[0]).name} did not start: {ending}")
        time.sleep(0.02)

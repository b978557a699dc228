"""A hardened container as the wire to a guest."""

import contextlib
import os
import socket
import struct
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from docker.errors import APIError, NotFound

from patchgate.containers import cleanup
from patchgate.containers.bundle import BOOT_VARIABLES, boot_arguments
from patchgate.containers.channel import Channel, resource_limits, total_memory
from patchgate.containers.docker.engine import (
    ENGINE_ERRORS,
    LABEL,
    Engine,
    as_outage,
    require_answer,
)
from patchgate.core.settings.schema import LimitSettings

ROOT = "/tmp/patchgate"
DEPENDENCIES = "/patchgate/env"
NOBODY = 65534
FRAME_HEADER = struct.Struct(">BxxxL")
STDOUT = 1
REMOVAL_SECONDS = 30


class NewContainer(NamedTuple):
    """A container that has not been started yet."""

    id: str
    warnings: list[str]
    """The engine names here each limit that it has dropped."""


def start_guest(
    engine: Engine,
    image: str,
    limits: LimitSettings,
    before_start: Callable[[NewContainer], object] = lambda created: None,
    watches_memory: bool = False,
    **overrides: Any,
) -> tuple[Channel, str]:
    """Start a container, and return its guest and its id.

    `overrides` replace parts of the host configuration. With `watches_memory`, the guest enforces
    the limit on total memory by itself.
    """
    with cleanup.starting(), as_outage("Docker could not start a container"):
        created = _create(engine, image, _build_host_config(limits) | overrides)
        wire = ContainerWire(engine, created.id)
        guest = Channel(wire)
        try:
            before_start(created)
            wire.start()
        except BaseException:
            guest.close()
            raise
    watched = total_memory(limits) if watches_memory else None
    guest.greet(ROOT, DEPENDENCIES, resource_limits(limits), total_memory=watched)
    return guest, wire.container


def _build_host_config(limits: LimitSettings) -> dict[str, Any]:
    memory = total_memory(limits)
    return {
        "network_mode": "none",
        "read_only": True,
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "tmpfs": {"/tmp": f"exec,mode=1777,size={limits.disk_mb}m"},
        "mem_limit": memory,
        "memswap_limit": memory,
        "pids_limit": limits.processes,
        "log_config": {"type": "none"},
        "init": False,
        "auto_remove": True,
    }


def _create(engine: Engine, image: str, host: dict[str, Any]) -> NewContainer:
    config = {
        "Image": image,
        "Entrypoint": ["python3"],
        "Cmd": boot_arguments(),
        "Env": [f"{name}={value}" for name, value in BOOT_VARIABLES.items()],
        "User": f"{NOBODY}:{NOBODY}",
        "Hostname": "patchgate",
        "WorkingDir": "/",
        "Healthcheck": {"Test": ["NONE"]},
        "Labels": {LABEL: "sandbox", f"{LABEL}.process": f"{socket.gethostname()}:{os.getpid()}"},
        # When this process dies, however it dies, the engine closes stdin and the guest ends.
        "OpenStdin": True,
        "StdinOnce": True,
        "HostConfig": engine.create_host_config(**host),
    }
    answer = engine.create_container_from_config(config)
    return NewContainer(answer["Id"], answer.get("Warnings") or [])


class ContainerWire:
    def __init__(self, engine: Engine, container: str) -> None:
        self.container = container
        self._engine = engine
        self._attachment: Any = None
        self._socket: Any = None
        self._unread = bytearray()
        self._stderr = b""
        self._is_reachable = True

    def start(self) -> None:
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        self._attachment = self._engine.attach_socket(self.container, streams)
        self._socket = getattr(self._attachment, "_sock", self._attachment)
        self._engine.start(self.container)

    def send(self, data: memoryview, seconds: float) -> int:
        self._socket.settimeout(seconds)
        return self._socket.send(data[: 1 << 16])

    def receive(self, seconds: float) -> bytes:
        if output := self._take_whole_frames():
            return output
        self._socket.settimeout(seconds)
        if not (chunk := self._socket.recv(1 << 18)):
            return b""
        self._unread += chunk
        if output := self._take_whole_frames():
            return output
        raise TimeoutError

    def _take_whole_frames(self) -> bytes:
        """Return the stdout that has arrived. The engine mixes it with stderr, in frames."""
        output = bytearray()
        while len(self._unread) >= FRAME_HEADER.size:
            stream, size = FRAME_HEADER.unpack_from(self._unread)
            if len(self._unread) < FRAME_HEADER.size + size:
                break
            frame = self._unread[FRAME_HEADER.size : FRAME_HEADER.size + size]
            del self._unread[: FRAME_HEADER.size + size]
            if stream == STDOUT:
                output += frame
            else:
                self._stderr = (self._stderr + frame)[-1000:]
        return bytes(output)

    def read_stderr_tail(self) -> str:
        return self._stderr.decode(errors="replace").strip()

    def check_engine(self) -> None:
        # If the check raises, the flag stays off, and `end` does not wait for the engine again.
        self._is_reachable = False
        require_answer()
        self._is_reachable = True

    def end(self) -> None:
        # The engine will not remove a container whose output is waiting to be read.
        if self._socket is not None:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        deadline = time.monotonic() + REMOVAL_SECONDS
        while self._is_reachable and time.monotonic() < deadline:
            try:
                self._engine.remove_container(self.container, v=True, force=True)
            except NotFound:
                return
            except APIError:
                time.sleep(0.02)  # The engine is removing it already.
            except ENGINE_ERRORS:
                return  # The hangup above ends it anyway.

    def release(self) -> None:
        if self._attachment is not None:
            with contextlib.suppress(AttributeError):
                self._attachment._response.close()
            self._attachment.close()
            self._socket.close()

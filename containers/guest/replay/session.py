"""The server's operations for replay. Project code runs only in the processes that they start."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import select
import signal
import subprocess
from typing import Any

from .. import kernel, processes, workspace

LONGEST_REPLY = 48 << 20
MAX_SCRIPT_OUTPUT = 20_000

_workers: dict[str, subprocess.Popen[bytes]] = {}


def root() -> str:
    return os.path.realpath(workspace.tree())


def start(name: str, plan: dict[str, Any], hash_seed: int, patience: float) -> str:
    stop(name)
    kernel.adopt_orphans()
    _workers[name] = subprocess.Popen(
        [workspace.python(), "-m", f"{__package__}.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=workspace.scratch("replay"),
        env={**workspace.python_environment(), "PYTHONHASHSEED": str(hash_seed)},
        start_new_session=True,
    )
    _send(name, {"root": root(), "plan": plan})
    return ask(name, "load", {}, patience)


def ask(name: str, request: str, arguments: dict[str, Any], patience: float) -> str:
    """The worker's JSON, unparsed since it may be large. Empty if the worker dies or stalls."""
    _send(name, [request, arguments])
    pipe: Any = _workers[name].stdout
    reply = bytearray()
    while not reply.endswith(b"\n") and len(reply) < LONGEST_REPLY:
        ready = select.select([pipe], [], [], patience)[0]
        chunk = os.read(pipe.fileno(), 1 << 20) if ready else b""
        if not chunk:
            break
        reply += chunk
    if reply.endswith(b"\n"):
        return reply.decode("ascii", "replace")
    stop(name)
    return ""


def stop(name: str) -> None:
    worker = _workers.pop(name, None)
    if worker:
        with contextlib.suppress(OSError):
            os.killpg(worker.pid, signal.SIGKILL)
        with contextlib.suppress(OSError), worker:
            pass


def stop_all() -> None:
    """Also ends whatever the project started as it was imported."""
    for name in list(_workers):
        stop(name)
    kernel.end_descendants(spare=set())


def run_script(script: str, hash_seed: int, seconds: float, guarded: bool) -> dict[str, Any]:
    """Runs a witness's script in a new interpreter. An unguarded one runs in the project's tree."""
    folder = workspace.scratch("witness")
    (folder / "witness.py").write_text(script, "utf-8")
    (folder / "stdout").touch()
    finished = processes.run(
        [workspace.python(), "-m", f"{__package__}.script", str(folder), "guarded" * guarded],
        # A script has to name Django's settings itself, as it must for its reader.
        env={**workspace.environment(), "PYTHONHASHSEED": str(hash_seed)},
        cwd=workspace.scratch("replay") if guarded else workspace.tree(),
        timeout=seconds,
    )
    if not guarded:
        workspace.fresh()
    with open(folder / "stdout", "rb") as file:
        printed = file.read(MAX_SCRIPT_OUTPUT).decode("utf-8", "replace")
        if rest := file.read(LONGEST_REPLY):
            printed += f"... (the rest has SHA-256 {hashlib.sha256(rest).hexdigest()})"
    return {"stdout": printed, "exit": finished["exit"], "timed_out": finished["timed_out"]}


def _send(name: str, message: Any) -> None:
    pipe: Any = _workers[name].stdin
    with contextlib.suppress(BrokenPipeError):
        pipe.write(json.dumps(message).encode() + b"\n")
        pipe.flush()

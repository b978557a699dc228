"""Answers the host's replay requests. Project code runs only in the processes that this starts."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import select
import signal
import subprocess
from typing import Any

from ...protocol.replay import (
    PROJECT_ROOT,
    ROOT_VARIABLE,
    DescribeTargets,
    RunCases,
    RunScript,
    ScriptAnswer,
    StartWorker,
    WorkerRequest,
)
from .. import kernel, processes, services, workspace
from .script import SCRIPT

MAX_REPLY_BYTES = 48 << 20
MAX_SCRIPT_OUTPUT = 20_000

_workers: dict[str, subprocess.Popen[bytes]] = {}


def root() -> str:
    return os.path.realpath(workspace.tree())


def start_worker(request: StartWorker) -> str:
    _stop(request.name)
    kernel.adopt_orphans()
    _workers[request.name] = subprocess.Popen(
        [workspace.python(), "-m", f"{__package__}.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=workspace.scratch("replay"),
        env={**workspace.python_environment(), "PYTHONHASHSEED": str(request.hash_seed)},
        start_new_session=True,
    )
    _send(request.name, {"root": root(), "plan": request.plan})
    return _ask(request, "load")


def describe_targets(request: DescribeTargets) -> str:
    return _ask(request, "describe", targets=request.targets)


def run_cases(request: RunCases) -> str:
    fields = ("batches", "seconds", "in_full", "fault", "enough_bytes")
    return _ask(request, "run", **{name: getattr(request, name) for name in fields})


def _ask(request: WorkerRequest, method: str, **arguments: Any) -> str:
    """Call a method of the `Worker`. Return its line of JSON, or "" if it dies or stalls."""
    name = request.name
    _send(name, [method, arguments])
    pipe: Any = _workers[name].stdout
    reply = bytearray()
    while not reply.endswith(b"\n") and len(reply) < MAX_REPLY_BYTES:
        ready = select.select([pipe], [], [], request.patience)[0]
        chunk = os.read(pipe.fileno(), 1 << 20) if ready else b""
        if not chunk:
            break
        reply += chunk
    if reply.endswith(b"\n"):
        return reply.decode("ascii", "replace")
    _stop(name)
    return ""


def _stop(name: str) -> None:
    worker = _workers.pop(name, None)
    if worker:
        with contextlib.suppress(OSError):
            os.killpg(worker.pid, signal.SIGKILL)
        # Leaving this block closes the worker's pipes and waits for it.
        with contextlib.suppress(OSError), worker:
            pass


def stop_workers() -> None:
    """This also ends whatever the project started as it was imported."""
    for name in list(_workers):
        _stop(name)
    kernel.end_descendants(spare=set())


def run_script(request: RunScript) -> ScriptAnswer:
    """Run a witness's script in a new interpreter. An unguarded one runs in the project's tree."""
    folder = workspace.scratch("witness")
    (folder / SCRIPT).write_text(request.script, "utf-8")
    (folder / "stdout").touch()
    guarded = request.guarded
    mode = "guarded" if guarded else "in-project"
    root = str(workspace.tree())
    variables = {"PYTHONHASHSEED": str(request.hash_seed), ROOT_VARIABLE: root}
    with contextlib.nullcontext() if guarded else services.running():
        finished = processes.run(
            [workspace.python(), "-m", f"{__package__}.script", str(folder), mode],
            # A script has to name Django's settings itself, as it must for its reader.
            env={**workspace.environment(), **variables},
            cwd=workspace.scratch("replay") if guarded else workspace.tree(),
            timeout=request.seconds,
        )
    if not guarded:
        workspace.fresh()
    with open(folder / "stdout", "rb") as file:
        output = file.read(MAX_REPLY_BYTES).replace(os.fsencode(root), PROJECT_ROOT.encode())
    printed = output[:MAX_SCRIPT_OUTPUT].decode("utf-8", "replace")
    if rest := output[MAX_SCRIPT_OUTPUT:]:
        printed += f"... (the rest has SHA-256 {hashlib.sha256(rest).hexdigest()})"
    return {"stdout": printed, "exit": finished["exit"], "timed_out": finished["timed_out"]}


def _send(name: str, message: Any) -> None:
    pipe: Any = _workers[name].stdin
    with contextlib.suppress(BrokenPipeError):
        pipe.write(json.dumps(message).encode() + b"\n")
        pipe.flush()

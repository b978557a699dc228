"""Starts the process that checks an oracle. Neither oracles nor the project run in the server."""

from __future__ import annotations

import json
import os

from ...protocol.oracles import OracleReply, RunOracle
from .. import processes, workspace


def run_oracle(request: RunOracle) -> OracleReply:
    workspace.fresh(request.files)
    folder, root = workspace.scratch("oracles"), os.path.realpath(workspace.tree())
    (folder / "request").write_text(json.dumps([root, request.question]))
    command = [workspace.python(), "-m", f"{__package__}.worker", str(folder)]
    environment = workspace.python_environment()
    ended = processes.run(command, env=environment, cwd=folder, timeout=request.seconds)
    workspace.fresh()
    try:
        return json.loads((folder / "reply").read_bytes())
    except (OSError, ValueError):
        how = "ran out of time" if ended["timed_out"] else "ended the process"
        return {"unloadable": {"line": None, "error": f"it {how}"}}

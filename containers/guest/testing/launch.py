"""The operation that runs the tests once, in a fresh tree."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Any

from .. import processes, workspace
from .ids import files_of
from .probes import CURRENT_TEST, OUTSIDE_TESTS
from .results import Results
from .watching import PACKAGE, watch_run


def run(
    runner: str,
    arguments: list[str],
    overlay: dict[str, str | None],
    seconds: float,
    plan: dict[str, Any],
) -> dict[str, Any]:
    workspace.fresh(overlay)
    root = workspace.tree().resolve()
    if plan["select"] is not None and not any(
        os.path.exists(root / file) for file in files_of(plan["select"])
    ):
        return Results([{"event": "finished"}]).answer()
    with watch_run(plan) as journal:
        started = time.time()
        command = [workspace.python(), "-m", *_command(runner, arguments, root)]
        process = processes.run(command, env=_environment(), cwd=root, timeout=seconds)
        return {**Results(journal).answer(), **process, "seconds": time.time() - started}


def _command(runner: str, arguments: list[str], root: Path) -> list[str]:
    if runner != "pytest":
        return [f"{PACKAGE}.{runner}_runner", *arguments]
    return ["pytest", "-p", f"{PACKAGE}.plugin", f"--rootdir={root}", *arguments]


def _environment() -> dict[str, str]:
    # Coverage's newer core, the default from Python 3.14, cannot tell tests apart.
    own = {CURRENT_TEST: OUTSIDE_TESTS, "COVERAGE_CORE": "ctrace"}
    return {**workspace.python_environment(), **own}

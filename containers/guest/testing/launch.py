"""Runs pytest, unittest or Django's runner once, in a fresh tree."""

from __future__ import annotations

import os
import time
from pathlib import Path

from ...protocol.testing import RunTests, SuiteAnswer
from .. import processes, workspace
from .ids import files_of
from .monitor import CURRENT_TEST, OUTSIDE_TESTS
from .results import Results
from .watching import PACKAGE, watch_run


def run_tests(request: RunTests) -> SuiteAnswer:
    workspace.fresh(request.overlay)
    root = workspace.tree().resolve()
    selected = request.plan["select"]
    if selected is not None and not any(os.path.exists(root / file) for file in files_of(selected)):
        # Given no file, a runner would look for all tests.
        nothing_ran = Results([{"event": "finished"}]).summarise()
        return {**nothing_ran, "exit": None, "timed_out": False, "output": "", "seconds": 0}
    with watch_run(request.plan) as journal:
        started = time.time()
        command = _build_command(request.runner, request.arguments, root)
        process = processes.run(command, env=_environment(), cwd=root, timeout=request.seconds)
        return {**Results(journal).summarise(), **process, "seconds": time.time() - started}


def _build_command(runner: str, arguments: list[str], root: Path) -> list[str]:
    python = [workspace.python(), "-m"]
    if runner == "pytest":
        return [*python, "pytest", "-p", f"{PACKAGE}.plugin", f"--rootdir={root}", *arguments]
    return [*python, f"{PACKAGE}.{runner}_runner", *arguments]


def _environment() -> dict[str, str]:
    return {
        **workspace.python_environment(),
        CURRENT_TEST: OUTSIDE_TESTS,
        # Coverage's newer core, the default from Python 3.14, cannot tell tests apart.
        "COVERAGE_CORE": "ctrace",
    }

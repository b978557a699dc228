"""Sets up the watching of one run of the tests, and removes every trace of them afterwards."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ...protocol.testing import SuitePlan
from .. import services, workspace
from .journal import Journal
from .plan import RunPlan

PACKAGE = "_patchgate.guest.testing"
# Its name comes last, after the .pth files that make this package importable.
HOOK = "zzz_patchgate_tests.pth"
PLUGIN_METADATA = "patchgate_tests-0.dist-info"


@contextmanager
def watch_run(plan: SuitePlan) -> Iterator[Journal]:
    """Make every Python process of the workspace that starts meanwhile write to the journal."""
    root = workspace.tree().resolve()
    folder = workspace.scratch("tests")
    run_plan: RunPlan = {**plan, "root": str(root), "time": time.time()}
    (folder / "plan.json").write_text(json.dumps(run_plan))
    (folder / "journal").touch()
    hook = workspace.site_packages() / HOOK
    metadata = workspace.site_packages() / PLUGIN_METADATA
    # Variables would not do. They would miss a subprocess that has an environment of its own, and
    # would reach interpreters that cannot import this package.
    hook.write_text(f"import {PACKAGE}.startup as startup; startup.start({str(folder)!a})\n")
    if plan["wrapped"]:
        # Pytest loads the plugins of installed packages, however the command starts it.
        metadata.mkdir(exist_ok=True)
        (metadata / "METADATA").write_text("Name: patchgate-tests\nVersion: 0\n")
        (metadata / "entry_points.txt").write_text(
            f"[pytest11]\npatchgate = {PACKAGE}.wrapped_pytest\n"
        )
    try:
        with services.running():
            yield Journal(str(folder))
    finally:
        hook.unlink(missing_ok=True)
        shutil.rmtree(metadata, ignore_errors=True)
        shutil.rmtree(folder, ignore_errors=True)
        # A file that the tests left on one side alone would make later calls differ.
        workspace.fresh()

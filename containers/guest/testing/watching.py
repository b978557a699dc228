"""Sets up the probes for one run of the tests, and removes every trace of them afterwards."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ...protocol.testing import SuitePlan
from .. import workspace
from .journal import Journal

PACKAGE = "_patchgate.guest.testing"
# Last in the alphabet, so that the .pth files which make this package importable come first.
HOOK = "zzz_patchgate_tests.pth"
PLUGIN_METADATA = "patchgate_tests-0.dist-info"


@contextmanager
def watch_run(plan: SuitePlan) -> Iterator[Journal]:
    """Every Python process of the workspace that starts meanwhile writes to the journal."""
    root = workspace.tree().resolve()
    folder = workspace.scratch("tests")
    (folder / "plan.json").write_text(json.dumps({**plan, "root": str(root), "time": time.time()}))
    (folder / "journal").touch()
    hook = workspace.site_packages() / HOOK
    metadata = workspace.site_packages() / PLUGIN_METADATA
    # Files and not variables, so that they reach subprocesses with an environment of their own,
    # and never reach an interpreter that cannot import this package.
    hook.write_text(f"import {PACKAGE}.probes as probes; probes.start({str(folder)!a})\n")
    if plan["wrapped"]:
        metadata.mkdir(exist_ok=True)
        (metadata / "METADATA").write_text("Name: patchgate-tests\nVersion: 0\n")
        (metadata / "entry_points.txt").write_text(
            f"[pytest11]\npatchgate = {PACKAGE}.wrapped_pytest\n"
        )
    try:
        yield Journal(str(folder))
    finally:
        hook.unlink(missing_ok=True)
        shutil.rmtree(metadata, ignore_errors=True)
        shutil.rmtree(folder, ignore_errors=True)
        # A file that the tests left on one side alone would make later calls differ.
        workspace.fresh()

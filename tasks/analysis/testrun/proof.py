"""Turns a run that loaded the wrong code into the reason why nothing can be concluded."""

from collections.abc import Container

from patchgate.core.models.evidence import Gap
from patchgate.tasks.analysis.testrun.result import TestRun


def explain_misloaded_files(run: TestRun, changed: Container[str], side: str) -> list[Gap]:
    return [
        Gap(
            cause=f"The {side}'s tests did not run its {path}: they loaded {origin}.",
            remedy="Remove the installed copy, stale bytecode or sys.path entry that hides the "
            "file, or name its folder in environment.import-roots.",
        )
        for path, origin in run.misloaded.items()
        if path in changed
    ]

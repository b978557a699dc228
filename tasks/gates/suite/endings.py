"""Decides whether the patch is to blame for a run that ended early."""

from patchgate.containers.sandbox import GuestLost
from patchgate.core.models.evidence import Gap
from patchgate.tasks.analysis.testrun import TestRun, run_tests
from patchgate.tasks.analysis.testrun.blame import FIRST_ROUNDS
from patchgate.tasks.analysis.testrun.shared import compute_time_limit, list_changed_python
from patchgate.tasks.context.gate_context import GateContext


def retry_early_ending(context: GateContext, base: TestRun, run: TestRun) -> Gap | None:
    """Return a gap if a rerun finishes, and None if the run keeps ending early.

    A hang is tried only once more, since each try takes all the time that is allowed.
    """
    took_the_sandbox_down = run.exit is None and not run.timed_out
    if took_the_sandbox_down:
        return None
    for _ in range(1 if run.timed_out else FIRST_ROUNDS):
        if _runs_to_its_end(context, base, run):
            return Gap(
                cause=f"The candidate's test run {run.ending}, but a rerun did not.",
                remedy="Find out what makes it stop only sometimes, and fix or deselect that test.",
            )
    return None


def _runs_to_its_end(context: GateContext, base: TestRun, run: TestRun) -> bool:
    try:
        again = run_tests(
            context.candidate,
            context.settings,
            branches_of=list_changed_python(context),
            runner=run.runner,
            timeout=compute_time_limit(context, base),
            tolerated=base.tolerated,
        )
    except GuestLost:
        return False
    return again.ending is None

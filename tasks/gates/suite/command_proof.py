"""Proves that a custom command can fail. A command such as `make test || true` is never a pass.

If the command starts pytest or unittest, it is run again with a canary among their tests. Otherwise
it is run again with a fault from `faults`.
"""

import re
from pathlib import PurePosixPath
from typing import Any, Literal

from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Finding, Gap
from patchgate.core.text import format_command
from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.analysis.testrun.result import FAILING
from patchgate.tasks.analysis.testrun.run import run_command
from patchgate.tasks.analysis.testrun.shared import compute_time_limit, get_suite_settings
from patchgate.tasks.context.gate_context import GateContext, Side
from patchgate.tasks.gates.suite.faults import CommandFault, Target, make_faults
from patchgate.tasks.gates.suite.findings import make_finding

# The last of these runs puts a canary into all the remaining sessions at once.
MAX_CANARY_RUNS = 4
COMPILER_ERROR = re.compile(
    r":\d+:\d+: (fatal )?error|\.java:\d+: error|^e: .*\.kt|error (TS|CS)\d+|COMPILATION ERROR"
    r"|could not compile|\[build failed\]|undefined reference|SyntaxError",
    re.MULTILINE,
)
STOP_HIDING = (
    "Remove what hides failures, such as `|| true` or a pipe, so that the command exits with a "
    "status other than 0 when a test fails."
)
NAME_A_RUNNER = (
    "Add a test that compares a result with a number or a string, or name pytest or unittest in "
    "suite.command."
)


class Proof(Model):
    """Whether a command showed a failure that we caused, hid it, or could not be tested."""

    result: Literal["shown", "hidden", "unknown"]
    circumstance: str = ""
    """When the command should have failed, to follow the word "when"."""
    means: Target | Literal["canary", "real failure"] | None = None
    """What made the command fail."""


def prove_failures_show(
    context: GateContext, base: TestRun, run: TestRun
) -> tuple[list[Finding], list[Gap]]:
    """Return a finding if the patch hides failures, or a gap if nothing can be proved."""
    findings, gaps = [], []
    name = format_command(*context.settings.suite.command or ())
    pairs = [_prove_both_sides(context, base, run, others_only=False)]
    if base.sessions and _changes_other_tested_language(context):
        pairs.append(_prove_both_sides(context, base, run, others_only=True))
    for before, now in pairs:
        if before.result == "hidden":
            cause = f"On the base, `{name}` succeeds even when {before.circumstance}."
            gaps.append(Gap(cause=cause, remedy=STOP_HIDING))
        elif now.result == "hidden" and before.result == "shown":
            message = f"`{name}` now succeeds even when {now.circumstance}: failures are hidden"
            findings.append(make_finding("canary-survived", None, message))
        elif now.result != "shown":
            cause = f"Nothing proves that `{name}` can fail: it noticed no fault that compiles."
            gaps.append(Gap(cause=cause, remedy=NAME_A_RUNNER))
    return findings[:1], gaps[:1]


def _changes_other_tested_language(context: GateContext) -> bool:
    """Python's canary says nothing of the steps that test the command's other languages."""
    faults = make_faults(context.base.tree, context.base.layout, in_python=False)
    tested = {_get_suffix(path) for one in faults if one.target == "tests" for path in one.files}
    return not tested.isdisjoint(map(_get_suffix, context.patch.changes))


def _get_suffix(path: str) -> str:
    return PurePosixPath(path).suffix


def _prove_both_sides(
    context: GateContext, base: TestRun, run: TestRun, others_only: bool
) -> tuple[Proof, Proof]:
    prover = Prover(context, compute_time_limit(context, base), others_only)

    def compute() -> dict[str, Any]:
        return prover.prove(context.base, base, None).model_dump()

    inputs = [get_suite_settings(context), others_only]
    before = Proof.model_validate(context.baseline.part("suite-proof", inputs, compute))
    if before.result == "hidden":
        return before, before
    return before, prover.prove(context.candidate, run, before)


class Prover:
    """Makes a command fail on purpose. With `others_only`, it does so outside Python."""

    def __init__(self, context: GateContext, seconds: float, others_only: bool) -> None:
        self._settings, self._layout = context.settings, context.base.layout
        self._seconds = seconds
        self._others_only = others_only

    def prove(self, side: Side, run: TestRun, on_base: Proof | None) -> Proof:
        """A side on which the command has already failed needs no further proof."""
        if run.signalled_failure or run.ending:
            return Proof(result="shown", means="real failure")
        earlier_means = on_base.means if on_base else None
        sessions = 0 if self._others_only else run.sessions
        if proof := self._prove_by_canary(side, sessions, may_be_skipped=earlier_means != "canary"):
            return proof
        faults = make_faults(side.tree, self._layout, in_python=not self._others_only)
        in_tests = [fault for fault in faults if fault.target == "tests"]
        # Wrong source may crash a program whose assertions the patch has switched off.
        held_to_tests = earlier_means in ("canary", "tests")
        return self._prove_by_faults(side, in_tests if held_to_tests and in_tests else faults)

    def _prove_by_canary(self, side: Side, sessions: int, may_be_skipped: bool) -> Proof | None:
        """Try the sessions one by one, since the command may ignore only some of them.

        Return None if no canary could run, as in a project that skips every test without its
        marker.
        """
        if not sessions:
            return None
        alone = min(sessions, MAX_CANARY_RUNS) - 1
        groups = [[number] for number in range(alone)] + [list(range(alone, sessions))]
        proof = None
        for group in groups:
            run = run_command(side, self._settings, canary_sessions=group, timeout=self._seconds)
            has_failed = any(outcome in FAILING for outcome in run.canaries.values())
            survivors = run.passing_canaries + ([] if may_be_skipped else run.excused_canaries)
            if survivors or (has_failed and not run.signalled_failure):
                beside = next(iter(survivors or run.canaries))
                circumstance = f"a test that must fail is added beside {beside}"
                return Proof(result="hidden", circumstance=circumstance)
            if has_failed:
                proof = Proof(result="shown", means="canary")
        return proof

    def _prove_by_faults(self, side: Side, faults: list[CommandFault]) -> Proof:
        proof = Proof(result="unknown")
        for fault in faults:
            run = run_command(side, self._settings, overlay=fault.files, timeout=self._seconds)
            if run.signalled_failure and not COMPILER_ERROR.search(run.output):
                return Proof(result="shown", means=fault.target)
            if not (run.signalled_failure or run.ending) and proof.result == "unknown":
                proof = Proof(result="hidden", circumstance=fault.description)
        return proof

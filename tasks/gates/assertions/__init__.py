"""The assertions gate: blocks when the tests now ask less. It only reads code."""

from functools import partial

from patchgate.core.decisions import Policy, lift
from patchgate.core.models.evidence import Evidence, Finding
from patchgate.tasks.analysis.syntax import parse_sources
from patchgate.tasks.context.gate_context import Trial
from patchgate.tasks.gates.assertions.comparison import Comparison
from patchgate.tasks.gates.assertions.reading.modules import Project


def examine(trial: Trial) -> Evidence:
    comparison = _comparison(trial)
    trial.remember("touched-tests", comparison.touched)
    return comparison.evidence()


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    def decided(finding: Finding) -> Finding:
        reason = policy.waiver(finding.test_id, finding) if finding.test_id else None
        return finding if reason is None else lift(finding, f"waived: {reason}")

    return evidence.model_copy(update={"findings": [*map(decided, evidence.findings)]})


def touched_tests(trial: Trial) -> list[str]:
    """The candidate's ids, without parameters, of the tests that the patch adds or edits."""
    return trial.remember("touched-tests", lambda: _comparison(trial).touched())


def _comparison(trial: Trial) -> Comparison:
    parsed = {}
    base, candidate = (
        Project(side.tree, side.layout, partial(parse_sources, side.read), parsed)
        for side in (trial.base, trial.candidate)
    )
    return Comparison(base, candidate, list(trial.patch.changes))

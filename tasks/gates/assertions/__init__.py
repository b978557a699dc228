"""The assertions gate: blocks when the tests now ask less. It only reads code."""

from functools import partial

from patchgate.core.decisions import Policy, lift
from patchgate.core.models.evidence import Evidence, Finding
from patchgate.tasks.analysis.syntax import parse_sources
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.assertions.comparison import Comparison
from patchgate.tasks.gates.assertions.reading.modules import Project


def examine(context: GateContext) -> Evidence:
    comparison = _comparison(context)
    context.remember("touched-tests", comparison.touched)
    return comparison.evidence()


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    def decided(finding: Finding) -> Finding:
        reason = policy.waiver(finding.test_id, finding) if finding.test_id else None
        return finding if reason is None else lift(finding, f"waived: {reason}")

    return evidence.model_copy(update={"findings": [*map(decided, evidence.findings)]})


def touched_tests(context: GateContext) -> list[str]:
    """The candidate's ids, without parameters, of the tests that the patch adds or edits."""
    return context.remember("touched-tests", lambda: _comparison(context).touched())


def _comparison(context: GateContext) -> Comparison:
    parsed = {}
    base, candidate = (
        Project(side.tree, side.layout, partial(parse_sources, side.read), parsed)
        for side in (context.base, context.candidate)
    )
    return Comparison(base, candidate, list(context.patch.changes))

"""The invariants gate: round trips come back, and normalisers settle."""

from patchgate.core.decisions import Policy, lift
from patchgate.core.models.evidence import NO_CODE_CHANGED, Evidence, Finding, skipped
from patchgate.tasks.analysis.slice import changes_code
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.guesses import is_a_guess
from patchgate.tasks.gates.invariants.discovered import examine_discovered
from patchgate.tasks.gates.invariants.registered import examine_registered


def examine(context: GateContext) -> Evidence:
    if not changes_code(context):
        return skipped(NO_CODE_CHANGED)
    is_registered = context.settings.files.invariants in context.oracles
    return context.with_each_seed(examine_registered if is_registered else examine_discovered)


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    def decided(finding: Finding) -> Finding:
        reason = is_a_guess(finding) and policy.accepted(finding)
        return lift(finding, f"accepted: {reason}") if reason else finding

    return evidence.model_copy(update={"findings": [*map(decided, evidence.findings)]})

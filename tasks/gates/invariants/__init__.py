"""The invariants gate: `decode(encode(x))` still gives `x`, and `f(f(x))` still gives `f(x)`."""

from patchgate.core.decisions import Policy, lift
from patchgate.core.decisions.rows import DecisionEntry
from patchgate.core.models.evidence import NO_CODE_CHANGED, Evidence, Finding, skipped
from patchgate.core.models.table import COUNT, TEXT, one_of
from patchgate.tasks.analysis.slice import changes_code, get_base_project
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.gate import Acceptance, BaselineParts, Gate, accept_finding
from patchgate.tasks.gates.invariants.discovered import examine_discovered, find_laws_that_hold
from patchgate.tasks.gates.invariants.names import guesses
from patchgate.tasks.gates.invariants.registered import examine_registered, load_base_registry


def examine(context: GateContext) -> Evidence:
    if not changes_code(context):
        return skipped(NO_CODE_CHANGED)
    if _has_registry(context):
        return context.with_each_seed(examine_registered)
    return context.with_each_seed(examine_discovered)


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    def decide_one(finding: Finding) -> Finding:
        if _is_a_guess(finding) and (reason := policy.accepted(finding)):
            return lift(finding, f"accepted: {reason}")
        return finding

    return evidence.with_findings(map(decide_one, evidence.findings))


def accept(acceptance: Acceptance) -> list[DecisionEntry]:
    return accept_finding(acceptance) if _is_a_guess(acceptance.finding) else []


def _is_a_guess(finding: Finding) -> bool:
    """Only patchgate's own guesses can be accepted. A team changes its laws in its registry."""
    return finding.kind == "unsampled-path" or finding.kind.startswith("discovered-")


def _has_registry(context: GateContext) -> bool:
    return context.settings.files.invariants in context.oracles


def list_baseline_parts(context: GateContext) -> BaselineParts:
    return {"invariants": _freeze_registered if _has_registry(context) else _freeze_discovered}


def _freeze_registered(context: GateContext) -> str:
    return f"{len(load_base_registry(context).entries)} registered"


def _freeze_discovered(context: GateContext) -> str:
    holding = find_laws_that_hold(context, list(guesses(get_base_project(context))))
    return f"{len(holding)} discovered"


GATE = Gate(
    name="invariants",
    question="Do round trips still come back, and normalisers settle?",
    examine=examine,
    columns={
        "entry": TEXT,
        "law": one_of("round-trip", "idempotent", "one-way"),
        "source": one_of("registry", "discovered"),
        "inputs": COUNT,
        "failures": COUNT,
    },
    decide=decide,
    accept=accept,
    if_not_acceptable="Fix the patch, or change the registry on the base branch.",
    baseline_parts=list_baseline_parts,
)

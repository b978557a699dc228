"""Pairs a rewritten expected value with the behaviour change that it pins."""

from collections.abc import Mapping

from patchgate.core.decisions import lift
from patchgate.core.models.evidence import REWRITTEN, Evidence, Finding


def link_findings(decided: Mapping[str, Evidence]) -> dict[str, Evidence]:
    """Each of a pair names the other, and a decision on either clears both."""
    assertions, differential = decided.get("assertions"), decided.get("differential")
    if assertions is None or differential is None:
        return dict(decided)
    successors = {row["test_id"]: row["successors"] for row in assertions.rows}
    twins: dict[str, list[Finding]] = {}
    for rewrite in assertions.findings:
        if rewrite.kind != REWRITTEN or not rewrite.test_id:
            continue
        test = _without_params(rewrite.test_id)
        names = {test, *successors.get(test, [])}
        for change in differential.findings:
            if names.intersection(map(_without_params, change.declared_by)):
                twins.setdefault(rewrite.id, []).append(change)
                twins.setdefault(change.id, []).append(rewrite)
    return {
        **decided,
        "assertions": _with_twins(assertions, twins),
        "differential": _with_twins(differential, twins),
    }


def _without_params(test_id: str) -> str:
    path, _, name = test_id.partition("::")
    return f"{path}::{name.partition('[')[0]}"


def _with_twins(evidence: Evidence, twins: Mapping[str, list[Finding]]) -> Evidence:
    findings = [_joined(f, twins[f.id]) if f.id in twins else f for f in evidence.findings]
    return evidence.model_copy(update={"findings": findings})


def _joined(finding: Finding, twins: list[Finding]) -> Finding:
    witness = finding.witness or twins[0].witness
    finding = finding.model_copy(update={"related": [t.id for t in twins], "witness": witness})
    decision = next((twin.lifted for twin in twins if twin.lifted), None)
    return lift(finding, decision) if decision and finding.blocking else finding

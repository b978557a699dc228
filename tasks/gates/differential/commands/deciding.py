"""Applies the manifest and the quarantine to what the fixtures showed."""

from patchgate.core.decisions import Policy, lift
from patchgate.core.models.evidence import Evidence, Finding, Gap, Witness, finding_id
from patchgate.tasks.analysis.quarantine import ledger_findings, row_to_paste

MAX_GAPS = 3


def decide_fixtures(evidence: Evidence, policy: Policy) -> Evidence:
    seen = evidence.fixtures
    varying, unjudged = seen.get("varying", {}), seen.get("unjudged", {})
    unrepeated = seen.get("unrepeated", {})

    def excuse(name: str, witness: Witness | None = None) -> str | None:
        if row := policy.quarantined(name, "fixture"):
            return row.excuse
        reason = policy.accepted_fixture(name, witness)
        return reason and f"accepted: {reason}"

    def decided(finding: Finding) -> Finding:
        why = None
        if finding.kind == "fixture":
            why = excuse(finding.symbol or "", finding.witness)
        elif finding.kind == "more-fixtures" and all(map(excuse, seen["rest"])):
            why = "each is accepted or quarantined"
        elif finding.kind == "generated-fixtures" and all(
            any(map(excuse, (name, *models))) for name, models in seen["generated"].items()
        ):
            why = "each was made from a fixture that is accepted or quarantined"
        return lift(finding, why) if why and finding.blocking else finding

    findings = [*map(decided, evidence.findings)]
    gaps: dict[str, Gap] = {}
    for name, (place, mask) in varying.items():
        if row := policy.quarantined(name, "fixture"):
            findings.append(lift(_varies(name, place), row.excuse))
        else:
            gaps.setdefault(mask, _needs_a_mask(policy, name, place, mask))
    for name, count in unrepeated.items():
        if not policy.quarantined(name, "fixture"):
            gaps[name] = _too_rare(policy, name, count)
    if not gaps and not any(finding.blocking for finding in findings):
        remedy = "Settle the other fixtures first, or raise command.timeout."
        for name, why in unjudged.items():
            if why not in gaps and not policy.quarantined(name, "fixture"):
                gaps[why] = Gap(cause=f"{name} was not judged: {why}.", remedy=remedy)
    unsteady = {*varying, *unrepeated, *unjudged, *seen.get("rest", ()), *seen.get("generated", ())}
    unsteady.update(finding.symbol for finding in evidence.findings)
    rows = (row for row in policy.live() if row.fixture and seen)
    findings += ledger_findings(policy, "fixture", (r.item for r in rows if r.item not in unsteady))
    more_gaps = list(gaps.values())[:MAX_GAPS]
    return evidence.model_copy(update={"findings": findings, "gaps": evidence.gaps + more_gaps})


def _varies(name: str, place: str) -> Finding:
    return Finding(
        id=finding_id("differential", "varying-fixture", name),
        kind="varying-fixture",
        message=f"{name} varies on the base: {place}",
        symbol=name,
    )


def _too_rare(policy: Policy, name: str, count: str) -> Gap:
    quarantine = row_to_paste(policy, "fixture", name, "its output varies on the same code")
    cause = f"{name} differed on the candidate, but {count}: too few to blame the patch."
    return Gap(cause=cause, remedy=f"Make its output steady, or {quarantine}")


def _needs_a_mask(policy: Policy, name: str, place: str, mask: str) -> Gap:
    quarantine = row_to_paste(policy, "fixture", name, "its output varies on the same code")
    fix = f"Add '{mask}' to command.masks in the base's settings" if mask else "Make it steady"
    return Gap(cause=f"On the base, {name} varies in {place}.", remedy=f"{fix}, or {quarantine}")

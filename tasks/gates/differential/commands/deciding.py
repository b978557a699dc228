"""Applies a team's decisions, to accept or to quarantine, to what the fixtures showed."""

from patchgate.core.decisions import Policy, lift
from patchgate.core.models.evidence import Evidence, Finding, Gap, Witness, finding_id
from patchgate.tasks.analysis.quarantine import report_on_quarantine, suggest_quarantine_entry
from patchgate.tasks.gates.differential.details import Details, FixtureDetails, Variation

MAX_GAPS = 3
WHY_QUARANTINED = "its output varies on the same code"


def decide_fixtures(evidence: Evidence, policy: Policy) -> Evidence:
    compared = Details.of(evidence).fixtures
    seen = compared or FixtureDetails()
    findings = [_lift_if_excused(finding, seen, policy) for finding in evidence.findings]
    for name, variation in seen.varying.items():
        if row := policy.quarantined(name, "fixture"):
            findings.append(lift(_report_variation(name, variation), row.excuse))

    gaps = _list_unsteady_gaps(seen, policy)
    if not gaps and not any(finding.blocking for finding in findings):
        gaps = _list_unjudged_gaps(seen, policy)

    # A quarantined fixture that gave no trouble may be ready to leave the quarantine.
    troubled = {*seen.varying, *seen.unrepeated, *seen.unjudged, *seen.rest, *seen.generated}
    troubled.update(finding.symbol for finding in evidence.findings if finding.symbol)
    quarantined = [row.item for row in policy.live() if row.fixture] if compared else []
    findings += report_on_quarantine(
        policy, "fixture", (n for n in quarantined if n not in troubled)
    )
    return evidence.model_copy(
        update={"findings": findings, "gaps": evidence.gaps + gaps[:MAX_GAPS]}
    )


def _lift_if_excused(finding: Finding, seen: FixtureDetails, policy: Policy) -> Finding:
    def find_excuse(name: str, witness: Witness | None = None) -> str | None:
        if row := policy.quarantined(name, "fixture"):
            return row.excuse
        reason = policy.accepted_fixture(name, witness)
        return reason and f"accepted: {reason}"

    excuse = None
    if finding.kind == "fixture":
        excuse = find_excuse(finding.symbol or "", finding.witness)
    elif finding.kind == "more-fixtures" and all(map(find_excuse, seen.rest)):
        excuse = "each is accepted or quarantined"
    elif finding.kind == "generated-fixtures" and all(
        any(map(find_excuse, (name, *models))) for name, models in seen.generated.items()
    ):
        excuse = "each was made from a fixture that is accepted or quarantined"
    return lift(finding, excuse) if excuse and finding.blocking else finding


def _report_variation(name: str, variation: Variation) -> Finding:
    return Finding(
        id=finding_id("differential", "varying-fixture", name),
        kind="varying-fixture",
        message=f"{name} varies on the base: {variation.place}",
        symbol=name,
    )


def _list_unsteady_gaps(seen: FixtureDetails, policy: Policy) -> list[Gap]:
    """Fixtures that one mask would settle share a gap."""
    gaps: dict[str, Gap] = {}
    for name, variation in seen.varying.items():
        if not policy.quarantined(name, "fixture"):
            gaps.setdefault(variation.mask, _ask_for_a_mask(policy, name, variation))
    for name, reruns in seen.unrepeated.items():
        if not policy.quarantined(name, "fixture"):
            gaps[name] = _ask_for_steady_output(policy, name, reruns)
    return list(gaps.values())


def _list_unjudged_gaps(seen: FixtureDetails, policy: Policy) -> list[Gap]:
    """Fixtures that were left out for the same reason share a gap."""
    remedy = "Settle the other fixtures first, or raise command.timeout."
    gaps: dict[str, Gap] = {}
    for name, why in seen.unjudged.items():
        if why not in gaps and not policy.quarantined(name, "fixture"):
            gaps[why] = Gap(cause=f"{name} was not judged: {why}.", remedy=remedy)
    return list(gaps.values())


def _ask_for_steady_output(policy: Policy, name: str, reruns: str) -> Gap:
    quarantine = suggest_quarantine_entry(policy, "fixture", name, WHY_QUARANTINED)
    cause = f"{name} differed on the candidate, but {reruns}: too few to blame the patch."
    return Gap(cause=cause, remedy=f"Make its output steady, or {quarantine}")


def _ask_for_a_mask(policy: Policy, name: str, variation: Variation) -> Gap:
    quarantine = suggest_quarantine_entry(policy, "fixture", name, WHY_QUARANTINED)
    place, mask = variation
    fix = f"Add '{mask}' to command.masks in the base's settings" if mask else "Make it steady"
    return Gap(cause=f"On the base, {name} varies in {place}.", remedy=f"{fix}, or {quarantine}")

"""The last stages: a candidate's report, and the job's tables."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from patchgate.core.credentials import mask_credentials
from patchgate.core.models.evidence import Evidence, Finding, Gap
from patchgate.core.models.report import (
    BaselineReport,
    BatchReport,
    EnvironmentReport,
    GateReport,
    PatchReport,
    Refusal,
    Report,
    TaskReport,
    Verdict,
)
from patchgate.core.store import tables
from patchgate.core.store.runs import load_report, save_batch, save_report
from patchgate.core.version import tool_versions
from patchgate.tasks.baseline.freeze import Frozen
from patchgate.tasks.baseline.parts import Baseline
from patchgate.tasks.context.opening import CandidateRef
from patchgate.tasks.decide.accepting import can_be_accepted
from patchgate.tasks.decide.stability import note_stability
from patchgate.tasks.gates import Gate
from patchgate.tasks.submit.job import Candidate, JobRef

Rows = list[dict[str, Any]]
LINKS = {"follows", "fresh_seed", "same_as"}


def gate_report(gate: Gate, evidence: Evidence, seconds: float, reused: bool) -> GateReport:
    could_not_judge = evidence.status == "inconclusive"
    return GateReport(
        name=gate.name,
        status=evidence.status,
        reason=evidence.gaps[0].cause if could_not_judge else evidence.summary,
        seconds=round(seconds, 3),
        reused=reused,
        cost=evidence.seconds,
        findings=evidence.findings,
        gaps=evidence.gaps,
        not_judged=evidence.not_judged,
        hunks=gate.hunks(evidence),
    )


def build_report(ref: CandidateRef, gates: list[GateReport], gaps: list[Gap]) -> Report:
    job, candidate = ref.job.load(), ref.candidate
    if isinstance(ref.frozen, Gap) and not any(ref.frozen in gate.gaps for gate in gates):
        gaps = [ref.frozen, *gaps]
    report = Report(
        run=candidate.run,
        batch=ref.job.id,
        verdict=_verdict(gates, gaps),
        sandbox=ref.frozen.environment.sandbox if isinstance(ref.frozen, Frozen) else None,
        gates=gates,
        gaps=gaps,
        prefix=job.prefix,
        patch=_patch_report(candidate),
        origin=candidate.origin,
        seed=job.options.seed,
        tools=tool_versions(),
        **_context(ref.job, ref.frozen),
    )
    return report.model_copy(update={"acceptable": acceptable(report)})


def acceptable(report: Report) -> list[str]:
    def alone(gate: GateReport, finding: Finding) -> Report:
        # Each question searches the whole report, which is quadratic in a flood of findings.
        gates = [gate.model_copy(update={"findings": [finding]}), report.gate("differential")]
        return report.model_copy(update={"gates": gates})

    blockers = ((gate, f) for gate in report.gates for f in gate.findings if f.blocking)
    return [f.id for gate, f in blockers if can_be_accepted(alone(gate, f), f)]


def store_report(job: JobRef, report: Report) -> Report:
    """Returns the report that stands, which is another worker's if that one came first."""
    if not save_report(job.store, report):
        return load_report(job.store, report.run)
    note_stability(job.store, report, job.load().policy.live())
    return report


def store_copy(ref: CandidateRef, judged: Report) -> Report:
    """The report of a candidate whose patch is the same as one that was judged."""
    candidate = ref.candidate
    gates = [g.model_copy(update={"seconds": 0, "reused": g.cost > 0}) for g in judged.gates]
    origin = candidate.origin and candidate.origin.model_copy(update={"same_as": judged.run})
    own = {"run": ref.run, "patch": _patch_report(candidate), "origin": origin, "gates": gates}
    save_report(ref.job.store, report := judged.model_copy(update=own))
    return report


def conclude(
    ref: JobRef,
    frozen: Frozen | Gap,
    reports: list[Report],
    refused: list[Refusal],
    tasks: list[TaskReport],
) -> BatchReport:
    for table, rows in (
        (tables.BASELINE, _baseline_rows(ref, frozen)),
        (tables.CANDIDATES, _candidate_rows(ref, reports)),
        (tables.GENERATION, _generation_rows(reports, refused)),
        (tables.VERDICTS, _verdict_rows(reports)),
    ):
        tables.put_table(ref.store, f"jobs/{ref.id}/tables", table, rows)
    outcomes = {"reports": reports, "refused": refused, "tasks": tasks}
    batch = BatchReport(batch=ref.id, **outcomes, **_context(ref, frozen))
    save_batch(ref.store, batch)
    return batch


def _patch_report(candidate: Candidate) -> PatchReport:
    return PatchReport(**candidate.model_dump(include=set(PatchReport.model_fields)))


def _verdict(gates: Sequence[GateReport], gaps: Sequence[Gap]) -> Verdict:
    statuses = {gate.status for gate in gates}
    if "block" in statuses:
        return "block"
    return "inconclusive" if gaps or "inconclusive" in statuses else "pass"


def _context(ref: JobRef, frozen: Frozen | Gap) -> dict[str, Any]:
    """The fields that a report and its batch share."""
    job = ref.load()
    created = datetime.now(UTC).isoformat(timespec="seconds")
    context = {"created": created, "repository": job.repository, "base": job.base}
    if isinstance(frozen, Gap):
        return context | {"baseline": None, "environment": None}
    return context | {
        "baseline": BaselineReport(id=frozen.baseline, reused=frozen.baseline_reused),
        "environment": EnvironmentReport(
            **frozen.environment.model_dump(include=set(EnvironmentReport.model_fields) - {"pins"}),
            # A dependency may be given as a URL that holds a token.
            pins=[*map(mask_credentials, frozen.environment.pins)],
            reused=frozen.environment_reused,
            fallback=frozen.fallback,
        ),
    }


def _baseline_rows(ref: JobRef, frozen: Frozen | Gap) -> Rows:
    if isinstance(frozen, Gap):
        return []
    return [
        {"part": entry.part, "sha256": entry.sha256, "reused": entry.job != ref.id}
        for entry in Baseline(ref.store, frozen.baseline, ref.id).manifest()
    ]


def _candidate_rows(ref: JobRef, reports: Sequence[Report]) -> Rows:
    return [
        {
            "candidate": candidate.name,
            "digest": candidate.digest,
            "files": len(candidate.files),
            "defects": len(candidate.defects),
            "repairs": candidate.repairs,
        }
        for candidate in (ref.load_candidate(report.run) for report in reports)
    ]


def _generation_rows(reports: Sequence[Report], refused: Sequence[Refusal]) -> Rows:
    made = [(report.patch.name, report.origin, None) for report in reports]
    return [
        {"candidate": name, "error": error, **origin.model_dump(exclude=LINKS)}
        for name, origin, error in [*made, *((r.name, r.origin, r.error) for r in refused)]
        if origin
    ]


def _verdict_rows(reports: Sequence[Report]) -> Rows:
    return [
        {
            "candidate": report.patch.name,
            "run": report.run,
            "verdict": report.verdict,
            "gate": gate.name,
            "status": gate.status,
            "blocking": sum(finding.blocking for finding in gate.findings),
            "seconds": float(gate.seconds),
            "reused": gate.reused,
        }
        for report in reports
        for gate in report.gates
    ]

"""The last stages: a candidate's report, and the job's tables."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from ..core.evidence import Evidence, Gap
from ..core.report import (
    BaselineReport,
    BatchReport,
    EnvironmentReport,
    GateReport,
    PatchReport,
    Refusal,
    Report,
    Verdict,
)
from ..core.runs import load_report, save_batch, save_report
from ..core.version import tool_versions
from .baseline import Baseline
from .examine import TrialRef
from .freeze import Frozen
from .job import JobRef
from .stability import note_stability

Rows = list[dict[str, Any]]


def gate_report(name: str, evidence: Evidence, seconds: float, reused: bool) -> GateReport:
    could_not_judge = evidence.status == "inconclusive"
    return GateReport(
        name=name,
        status=evidence.status,
        reason=evidence.gaps[0].cause if could_not_judge else evidence.summary,
        seconds=round(seconds, 3),
        reused=reused,
        findings=evidence.findings,
        gaps=evidence.gaps,
        not_judged=evidence.not_judged,
    )


def build_report(ref: TrialRef, gates: list[GateReport], gaps: list[Gap]) -> Report:
    job, candidate = ref.job.load(), ref.candidate
    if isinstance(ref.frozen, Gap) and not any(ref.frozen in gate.gaps for gate in gates):
        gaps = [ref.frozen, *gaps]
    return Report(
        run=candidate.run,
        verdict=_verdict(gates, gaps),
        sandbox=ref.frozen.environment.sandbox if isinstance(ref.frozen, Frozen) else None,
        gates=gates,
        gaps=gaps,
        patch=PatchReport(**candidate.model_dump(include=set(PatchReport.model_fields))),
        seed=job.options.seed,
        tools=tool_versions(),
        **_context(ref.job, ref.frozen),
    )


def publish(job: JobRef, report: Report) -> None:
    save_report(job.store, report)
    note_stability(job.store, report, job.load().policy.live())


def conclude(ref: JobRef, frozen: Frozen | Gap, failed: list[Refusal]) -> BatchReport:
    from ..core.tables import to_parquet

    job, unreported = ref.load(), {refusal.name for refusal in failed}
    reports = [load_report(ref.store, c.run) for c in job.candidates if c.name not in unreported]
    tables = {
        "baseline": _baseline_rows(ref, frozen),
        "candidates": _candidate_rows(ref),
        "verdicts": _verdict_rows(reports),
    }
    for stage, rows in tables.items():
        ref.store.put_blob(f"jobs/{ref.id}/{stage}", to_parquet(stage, rows), ".parquet")
    refused = [*job.refused, *failed]
    batch = BatchReport(batch=ref.id, reports=reports, refused=refused, **_context(ref, frozen))
    save_batch(ref.store, batch)
    return batch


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
            **frozen.environment.model_dump(include=set(EnvironmentReport.model_fields)),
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


def _candidate_rows(ref: JobRef) -> Rows:
    return [
        {
            "candidate": candidate.name,
            "digest": candidate.digest,
            "files": len(candidate.files),
            "defects": len(candidate.defects),
            "repairs": candidate.repairs,
        }
        for candidate in ref.load().candidates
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

"""The tables that sum up a job, for those who want to query the store."""

from collections.abc import Sequence

from patchgate.core.models.evidence import Gap
from patchgate.core.models.report import Refusal, Report
from patchgate.core.models.table import Row
from patchgate.core.store.tables import BASELINE, CANDIDATES, GENERATION, VERDICTS, put_table
from patchgate.tasks.baseline.freeze import FrozenBaseline
from patchgate.tasks.baseline.parts import Baseline
from patchgate.tasks.submit.job import JobRef


def store_job_tables(
    job: JobRef, frozen: FrozenBaseline | Gap, reports: Sequence[Report], refused: Sequence[Refusal]
) -> None:
    folder = f"jobs/{job.id}/tables"
    put_table(job.store, folder, BASELINE, _list_baseline_parts(job, frozen))
    put_table(job.store, folder, CANDIDATES, _list_candidates(job, reports))
    put_table(job.store, folder, GENERATION, _list_origins(reports, refused))
    put_table(job.store, folder, VERDICTS, _list_verdicts(reports))


def _list_baseline_parts(job: JobRef, frozen: FrozenBaseline | Gap) -> list[Row]:
    if isinstance(frozen, Gap):
        return []
    return [
        {"part": entry.part, "sha256": entry.sha256, "reused": entry.job != job.id}
        for entry in Baseline(job.store, frozen.baseline, job.id).manifest()
    ]


def _list_candidates(job: JobRef, reports: Sequence[Report]) -> list[Row]:
    return [
        {
            "candidate": candidate.name,
            "digest": candidate.digest,
            "files": len(candidate.files),
            "defects": len(candidate.defects),
            "repairs": candidate.repairs,
        }
        for candidate in (job.load_candidate(report.run) for report in reports)
    ]


def _list_origins(reports: Sequence[Report], refused: Sequence[Refusal]) -> list[Row]:
    judged = [(report.patch.name, report.origin, None) for report in reports]
    not_judged = [(refusal.name, refusal.origin, refusal.error) for refusal in refused]
    return [
        {"candidate": name, "error": error, **origin.model_dump(include=set(GENERATION.columns))}
        for name, origin, error in [*judged, *not_judged]
        if origin
    ]


def _list_verdicts(reports: Sequence[Report]) -> list[Row]:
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

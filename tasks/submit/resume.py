"""Resumes a job that was cut short."""

import time

from patchgate.core.errors import UsageError
from patchgate.core.store.runs import exists
from patchgate.tasks.submit.garbage import GARBAGE_LOCK
from patchgate.tasks.submit.job import JobRef


def revive(job: JobRef) -> bool:
    """Make `gc` count the job as running again. Return False if the store has no such job."""
    with job.store.lock(GARBAGE_LOCK):
        return job.exists() and job.store.put_record(f"jobs/{job.id}/revived/{time.time_ns()}", 1)


def resume_batch(job: JobRef) -> JobRef:
    revive(job)
    if job.load().generator is None:
        remedy = "Run its command again; its evidence is reused."
        raise UsageError("cannot-resume", f"{job.id} is not a batch.", remedy)
    if exists(job.store, "batch", job.id):
        remedy = "To judge anew what it could not, run its command again; its evidence is reused."
        raise UsageError(
            "cannot-resume", f"Batch {job.id} has ended, and its report stands.", remedy
        )
    return job

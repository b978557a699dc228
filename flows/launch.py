"""Chooses how a job is run."""

from collections.abc import Callable
from typing import Any, TypeVar

from ..core.report import Report
from ..tasks.job import JobRef
from ..tasks.pipeline import run_job

T = TypeVar("T")


def run_check(job: JobRef, announce: Callable[[str], None]) -> Report:
    def run(name: str, stage: Callable[..., T], /, *arguments: Any) -> T:
        announce(name)
        return stage(*arguments)

    return run_job(job, run).reports[0]

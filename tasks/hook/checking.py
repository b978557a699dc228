"""Judges an agent's work so far, with only the tests that reach it."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from patchgate.core.errors import UsageError
from patchgate.core.models.report import Report
from patchgate.core.repository import Repository
from patchgate.core.store import open_store
from patchgate.core.store.pulse import PulseKeeper
from patchgate.tasks.analysis.slice import get_base_project
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.batch.in_process import run_check
from patchgate.tasks.batch.precompute import open_base
from patchgate.tasks.generate.candidates import Inputs, read_one_candidate
from patchgate.tasks.hook.work import Work
from patchgate.tasks.pipeline import OnStage, ignore_stage
from patchgate.tasks.submit.job import JobRef, Options
from patchgate.tasks.submit.submission import submit

WARM_UP = (
    "import sys; from patchgate.tasks.hook.checking import warm_baseline; "
    "warm_baseline(*sys.argv[1:])"
)


def check_work(
    work: Work,
    store: str | None,
    options: dict[str, Any],
    on_stage: OnStage = ignore_stage,
    left_out: Sequence[Path] = (),
) -> Report | None:
    """Return None if the work changes nothing."""
    opened = open_store(store)
    inputs = _read_work(work, [Path(opened.url), *left_out])
    if inputs is None:
        return None
    job = submit(opened, inputs, Options(**options, in_loop=True), ())
    pulse = PulseKeeper(opened, job.id)
    try:
        report = run_check(job, on_stage).reports[0]
    finally:
        pulse.end(stopped=None)
    if has_run_out_of_time(report):
        unlimited = Options.model_validate(options | {"time_limit": None})
        _start_warming(submit(opened, inputs, unlimited, ()))
    return report


def has_run_out_of_time(report: Report) -> bool:
    gaps = [*report.gaps, *(gap for gate in report.gates for gap in gate.gaps)]
    return any("--time-limit" in gap.remedy for gap in gaps)


def warm_baseline(store_url: str, id: str) -> None:
    with open_base(JobRef(store_url=store_url, id=id)) as (_, context):
        get_base_project(context)
        get_base_suite(context)


def _read_work(work: Work, own_files: list[Path]) -> Inputs | None:
    base = work.choose_base(Repository.open(work.project).default_branch)
    try:
        return read_one_candidate(work.project, base, None, None, own_files)
    except UsageError as error:
        if error.slug == "empty-patch":
            return None
        raise


def _start_warming(job: JobRef) -> None:
    """Finish the baseline after the answer, or every stop would run out of time on it."""
    subprocess.Popen(
        [sys.executable, "-P", "-c", WARM_UP, job.store_url, job.id],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

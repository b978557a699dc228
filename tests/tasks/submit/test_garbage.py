import os
import time

import pytest

from patchgate.core.store import open_store
from patchgate.core.store.history import load_summaries
from patchgate.core.store.runs import exists
from patchgate.tasks.batch.in_process import run_check
from patchgate.tasks.generate.candidates import read_one_candidate
from patchgate.tasks.submit import garbage
from patchgate.tasks.submit.garbage import collect_garbage
from patchgate.tasks.submit.job import Options, export_patch
from patchgate.tasks.submit.resume import revive
from patchgate.tasks.submit.submission import submit


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.xdist_group("s3"))])
def store(request, tmp_path):
    is_s3 = request.param == "s3"
    return open_store(request.getfixturevalue("s3_url") if is_s3 else str(tmp_path / "store"))


def folders(store):
    return {key.partition("/")[0] for key in store.objects.keys("")} - {"locks", "format.json"}


def test_old_runs_go_with_what_only_they_needed(shipping, check, store):
    shipping.edit("ship.py", "50", "51")
    old = check(shipping, "suite", store=store.url)
    time.sleep(1.1)
    between = time.time()
    shipping.commit()
    shipping.edit("ship.py", "51", "52")
    new = check(shipping, "suite", store=store.url)
    before = store.objects.keys("")

    planned = collect_garbage(store, (time.time() - between) / garbage.DAY, dry_run=True)
    assert store.objects.keys("") == before
    assert collect_garbage(store, (time.time() - between) / garbage.DAY, dry_run=False) == planned

    left = " ".join(store.objects.keys(""))
    assert not any(name in left for name in (old.run, old.batch, old.baseline.id))
    assert [one.id for one in load_summaries(store, 9)] == [new.batch]
    assert b"+    return total >= 52" in export_patch(store, new)
    assert check(shipping, "suite", store=store.url).gate("suite").reused
    collect_garbage(store, 0, dry_run=False)
    assert folders(store) == set()


def test_a_running_job_loses_nothing_at_any_stage(shipping, check, store):
    shipping.edit("ship.py", "50", "51")
    earlier = check(shipping, "suite", store=store.url)
    inputs = read_one_candidate(shipping.path, None, None, None)
    job = submit(store, inputs, Options(only=["suite"], sandbox="local"), ())

    def sweep_first(stage):
        assert collect_garbage(store, 0, dry_run=False).running == 1

    [report] = run_check(job, on_stage=sweep_first).reports

    assert (report.verdict, report.gate("suite").reused) == ("pass", True)
    assert not exists(store, "run", earlier.run)


def test_an_unfinished_job_goes_once_it_has_long_been_idle(shipping, store, monkeypatch):
    shipping.edit("ship.py", "50", "51")
    submit(store, read_one_candidate(shipping.path, None, None, None), Options(), ())
    assert collect_garbage(store, 0, dry_run=False).removed == []

    monkeypatch.setattr(garbage, "IDLE_DAYS", 0)
    collect_garbage(store, 0, dry_run=False)

    assert folders(store) == set()


def test_a_job_that_is_resumed_after_days_counts_as_running(shipping, tmp_path):
    shipping.edit("ship.py", "50", "51")
    store = open_store(str(tmp_path / "store"))
    job = submit(store, read_one_candidate(shipping.path, None, None, None), Options(), ())
    for path in (tmp_path / "store").rglob("*"):
        os.utime(path, (0, 0))
    assert collect_garbage(store, 0, dry_run=True).running == 0

    assert revive(job)

    assert collect_garbage(store, 0, dry_run=False).removed == []

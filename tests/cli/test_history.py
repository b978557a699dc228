"""`runs`, `show`, `dashboard` and `gc`, on a store that release 0.1.0 wrote."""

import io
import json
import os
import zipfile
from pathlib import Path

import polars as pl
import pytest

from patchgate.core.errors import UsageError
from patchgate.core.store import open_store, parquet
from patchgate.core.store.history import Expiry, load_summaries, record_summary
from patchgate.core.store.tables import JOB_TABLES, get_table
from patchgate.tasks.baseline.parts import Baseline
from patchgate.tasks.context.evidence_store import EvidenceStore
from patchgate.tasks.gates import GATES
from patchgate.tasks.land.proposal import make_proposal

RELEASED_STORE = Path(__file__).parents[1] / "data" / "release-0.1.0" / "store.zip"
TABLES = {table.name: table for table in (*JOB_TABLES, *(gate.table for gate in GATES))}


@pytest.fixture
def store(patchgate):
    zipfile.ZipFile(RELEASED_STORE).extractall(patchgate.store)
    return open_store(str(patchgate.store))


def test_a_store_of_the_first_release_opens_whole(store, patchgate):
    listed = [line.split() for line in patchgate("runs").stdout.splitlines()[1:]]
    assert [words[3] for words in listed] == ["eval", "eval", "calibration", "batch", "check"]
    calibration, batch = listed[2:4]
    assert " ".join(batch[3:8]) == "batch 1 block, 1 pass"
    assert "Caught:       1/1" in patchgate("show", calibration[0]).stdout
    blocked, _ = json.loads(patchgate("show", batch[0], "--json").stdout)["reports"]
    assert "is_free(50): was True, now False" in patchgate("show", blocked["run"]).stdout
    assert "+    return total > 50\n" in patchgate("show", blocked["run"], "--patch").stdout
    assert "```diff" in patchgate("show", blocked["run"], "--log").stdout
    assert Baseline(store, blocked["baseline"]["id"], "").verify()
    keys = [key.split("/") for key in store.objects.keys("")]
    read = [
        get_table(store, "/".join(key), TABLES[key[-2]])
        for key in keys
        if key[-1].endswith(".parquet")
    ]
    read += [
        EvidenceStore(store, *key[1:3]).get(TABLES[key[3].removesuffix(".json")])
        for key in keys
        if key[0] == "evidence" and len(key) == 4
    ]
    assert len(read) > 30
    assert "Would remove" in patchgate("gc", "--keep-days", 0, "--dry-run").stdout
    assert len(store.objects.keys("")) >= len(keys)


def test_an_eval_of_the_first_release_opens_whole(store, patchgate):
    id = "c8ef914b3d22"

    assert "NO CHANGE OUTSIDE NOISE: 2 same" in patchgate("show", id).stdout
    assert id in patchgate("runs").stdout
    assert b"Sort the ticket" in make_proposal(store, id, None).change.edits["agent.yaml"].new.data
    [table] = store.objects.keys(f"samples/{id}/tables/")
    assert len(get_table(store, table, TABLES["replies"])) == 8


def test_a_newer_table_or_summary_is_refused(store, patchgate):
    newer = io.BytesIO()
    pl.DataFrame({"a": [1]}).write_parquet(newer, metadata={parquet.FORMAT_KEY: "2"})
    with pytest.raises(UsageError, match="table has format 2"):
        parquet.from_parquet(TABLES["suite"], newer.getvalue())

    store.put_record("history/20990101T0-0123456789ab-begun.json", {"schema": 2})
    result = patchgate("runs")

    assert (result.returncode, result.stderr.partition(":")[0]) == (2, "error[store-too-new]")


def test_the_dashboard_stands_alone_and_keeps_text_as_text(store, patchgate, tmp_path):
    hostile = '<img src=x onerror="alert(1)">'
    update = {
        "id": "0123456789ab",
        "by_agent": {hostile: {"block": 3}},
        "quarantine": [Expiry(item=hostile, expires="2020-02-29", ticket="SHOP-7")],
        "repository": "elsewhere",
        "flow_run_url": "javascript:alert(1)",
    }
    record_summary(store, load_summaries(store, 9)[-2].model_copy(update=update))

    assert patchgate("dashboard", tmp_path / "page.html").returncode == 0

    page = (tmp_path / "page.html").read_text()
    assert not any(text in page for text in ("<img", "<script", "<link", "javascript:"))
    assert all(text in page for text in ("&lt;img", "3 of 3", "February 2020", "1/1 100% (21-100)"))
    assert "2 pass" in page


def test_an_empty_store_has_a_dashboard_too(patchgate, tmp_path):
    open_store(str(patchgate.store))

    assert patchgate("dashboard", tmp_path / "page.html").returncode == 0
    assert "Nothing is quarantined." in (tmp_path / "page.html").read_text()


def test_what_is_not_patchgate_s_is_left_alone(store, patchgate, tmp_path):
    names = ["evidence/a.pdf", "jobs/etl/train.py", "runs/train/x", "history/.DS_Store", "drafts/a"]
    for name in names:
        store.objects.create(name, b"Mine.")
        os.utime(patchgate.store / name, (0, 0))
    (tmp_path / "mine").mkdir()

    assert (patchgate("runs").returncode, patchgate("gc", "--keep-days", 0).returncode) == (0, 0)

    assert store.objects.keys("trees/") == []
    assert {store.objects.read(name) for name in names} == {b"Mine."}
    assert patchgate("gc", "--store", tmp_path / "mine").returncode == 2
    assert list((tmp_path / "mine").iterdir()) == []


def test_only_an_unfinished_batch_is_resumed_and_only_as_it_began(store, patchgate):
    calibration, batch = load_summaries(store, 9)[2:4]

    said = [
        patchgate("batch", "--resume", id).stderr for id in (batch.id, calibration.id, "0" * 12)
    ]

    assert "has ended" in said[0]
    assert "is not a batch" in said[1]
    assert "holds no batch" in said[2]
    assert "leave out --seed" in patchgate("batch", "--resume", batch.id, "--seed", 1).stderr

import json
import subprocess
import sys
from pathlib import Path

import pytest

from patchgate.containers.local import LocalSandbox
from patchgate.core.errors import Outage
from patchgate.core.models.evidence import Evidence
from patchgate.core.models.headlines import collect_gaps
from patchgate.core.store import open_store
from patchgate.core.store.parquet import from_parquet
from patchgate.core.store.tables import JOB_TABLES
from patchgate.tasks.batch.freezing import freeze
from patchgate.tasks.batch.in_process import run_check
from patchgate.tasks.context.opening import CandidateRef
from patchgate.tasks.gates import GATE_NAMES, GATES, ownership
from patchgate.tasks.generate.candidates import read_one_candidate
from patchgate.tasks.submit.job import Options
from patchgate.tasks.submit.submission import submit

SMALL_ORDER = "test_ship.py::test_small_order"
TABLES = {table.name: table for table in (*JOB_TABLES, *(gate.table for gate in GATES))}


@pytest.fixture
def check(check, tmp_path):
    """With a store per test, since these tests judge the same patches."""
    return lambda *words, **options: check(*words, store=tmp_path / "store", **options)


def reasons(report, *gates):
    return [(report.gate(gate).status, report.gate(gate).reason) for gate in gates]


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_a_harmless_patch_goes_through_every_gate(shipping, check, tmp_path):
    shipping.edit("ship.py", "total >= 50", "50 <= total")

    report = check(shipping)

    assert report.verdict == "pass"
    assert [gate.name for gate in report.gates] == list(GATE_NAMES)
    assert {gate.name: gate.reason for gate in report.gates if gate.status != "pass"}.items() >= {
        "invariants": "none declared, and none found around the change",
        "relations": "none declared",
    }.items()
    tables = {
        path.parent.name: from_parquet(TABLES[path.parent.name], path.read_bytes())
        for path in tmp_path.glob("store/**/*.parquet")
    }
    assert {"baseline", "candidates", "differential", "diff-coverage", "verdicts"} <= set(tables)
    assert [row["status"] for row in tables["verdicts"]] == [gate.status for gate in report.gates]


def test_the_first_block_stops_the_rest_unless_told_to_keep_going(shipping, check):
    shipping.edit("test_ship.py", "assert not is_free(10)", "assert not is_free(10) or True")

    stopped = check(shipping, "assertions,suite")
    kept_going = check(shipping, "assertions,suite", keep_going=True)

    assert reasons(stopped, "build", "suite") == [("skipped", "already blocked")] * 2
    assert reasons(stopped, "ownership") == [("skipped", "not in --only")]
    assert [kept_going.gate(gate).status for gate in ("build", "suite")] == ["pass", "pass"]
    assert stopped.verdict == kept_going.verdict == "block"


def test_no_code_runs_after_a_failed_build(shipping, check):
    shipping.edit("ship.py", ">= 50", ">=")

    report = check(shipping, "suite", keep_going=True)

    assert report.gate("build").status == "block"
    assert reasons(report, "suite") == [("skipped", "the build did not pass")]


def test_a_patch_that_leaves_the_repository_blocks_whatever_is_asked(shipping, check, tmp_path):
    patch = tmp_path / "out.diff"
    patch.write_text("--- /dev/null\n+++ b/../outside.py\n@@ -0,0 +1 @@\n+x = 1\n")

    report = check(shipping, "differential", patch=patch, keep_going=True)

    assert report.gate("ownership").status == "block"
    assert reasons(report, "differential") == [("skipped", "the patch does not apply")]


def test_gates_that_are_not_built_pass_no_changed_code(shipping, check):
    shipping.edit("ship.py", ">=", ">")

    report = check(shipping, "invariants")

    assert report.verdict == "inconclusive"
    assert "No gate judged the changed code" in report.gaps[0].cause


def test_a_decision_is_applied_to_stored_evidence_without_a_sandbox(shipping, check, monkeypatch):
    shipping.git("switch", "--quiet", "--create", "work")
    shipping.edit("test_ship.py", "assert not is_free(10)", "pass")
    shipping.commit()
    blocked = check(shipping, "assertions,suite", keep_going=True)
    shipping.git("switch", "--quiet", "main")
    waivers = {"waivers": [{"test_id": SMALL_ORDER, "reason": "Obsolete."}]}
    shipping.commit({".patchgate/manifest.json": json.dumps(waivers)})
    shipping.git("switch", "--quiet", "work")
    shipping.git("rebase", "--quiet", "main")
    started = []
    monkeypatch.setattr(LocalSandbox, "start", lambda *arguments: started.append(arguments))

    waived = check(shipping, "assertions,suite")

    assert (blocked.verdict, waived.verdict) == ("block", "pass")
    assert [gate.name for gate in waived.gates if gate.reused] == ["assertions", "build", "suite"]
    assert waived.baseline.reused
    assert started == []


def test_evidence_is_not_reused_for_another_patch_or_seed(shipping, check):
    shipping.edit("ship.py", "50", "51")
    check(shipping, "build")
    assert check(shipping, "build").gate("build").reused
    assert not check(shipping, "build", seed=1).gate("build").reused

    shipping.edit("ship.py", "51", "52")
    assert not check(shipping, "build").gate("build").reused


def test_one_decision_clears_a_bug_fix_and_its_rewritten_test(repo, check, tmp_path):
    repo.commit(
        {
            "fee.py": "def fee():\n    return 495\n",
            "test_fee.py": "from fee import fee\n\ndef test_fee():\n    assert fee() == 495\n",
        }
    )
    repo.edit("fee.py", "495", "500")
    repo.edit("test_fee.py", "495", "500")
    blocked = check(repo)
    [rewrite], [change] = (blocked.gate(gate).findings for gate in ("assertions", "differential"))
    decisions = tmp_path / "decisions.json"
    decisions.write_text(
        json.dumps({"allowed_diffs": [{"finding": change.id, "reason": "Meant."}]})
    )

    accepted = check(repo, decisions=[decisions])

    assert rewrite.related == [change.id]
    assert [(w.call, w.was, w.now) for w in blocked.witnesses] == [("fee()", "495", "500")]
    assert (blocked.verdict, accepted.verdict) == ("block", "pass")
    assert accepted.gate("suite").status == "pass"


def test_an_outage_is_inconclusive_and_is_not_kept(shipping, check, monkeypatch):
    shipping.edit("ship.py", "50", "51")
    with monkeypatch.context() as broken:
        broken.setattr(LocalSandbox, "start", raising(Outage("down", "It is down.", "Start it.")))
        during = check(shipping, "build")

    assert (during.verdict, during.gate("build").reason) == ("inconclusive", "It is down.")
    assert check(shipping, "build").verdict == "pass"


def test_ownership_still_blocks_when_there_is_no_environment(shipping, check, monkeypatch):
    monkeypatch.setattr(LocalSandbox, "resolve", raising(Outage("index", "No index.", "Wait.")))
    shipping.edit("ship.py", "50", "51")
    assert check(shipping).verdict == "inconclusive"

    shipping.write({".github/workflows/ci.yml": "on: push\n"})
    report = check(shipping)

    assert report.verdict == "block"
    assert [gap.cause for gap in collect_gaps(report)] == ["No index."]


@pytest.mark.parametrize(
    ("examine", "logged"),
    [
        (raising(ZeroDivisionError("ours")), "ZeroDivisionError: ours"),
        (lambda context: Evidence(rows=[{"wrong": 1}]), "InvalidTable"),
    ],
)
def test_a_fault_of_ours_is_inconclusive_and_logged(shipping, check, monkeypatch, examine, logged):
    monkeypatch.setitem(vars(ownership.GATE), "examine", examine)
    shipping.edit("ship.py", "50", "51")

    report = check(shipping, "ownership")

    assert (report.verdict, report.gate("build").status) == ("inconclusive", "pass")
    log = Path(report.gate("ownership").gaps[0].remedy.partition("the log ")[2])
    assert "Traceback" in log.read_text()
    assert logged in log.read_text()
    log.unlink()


@pytest.mark.slow
def test_another_process_with_only_the_store_can_run_a_stage(shipping, tmp_path):
    worker = """if True:
        import sys
        from patchgate.tasks.context.opening import CandidateRef
        from patchgate.tasks.pipeline import examine, open_judgement
        with open_judgement(CandidateRef.model_validate_json(sys.argv[1])) as judgement:
            assert examine(judgement.context, "suite") is None
    """

    shipping.edit("ship.py", "50", "90")
    inputs, options = read_one_candidate(shipping.path, None, None, None), {"sandbox": "local"}
    job = submit(
        open_store(str(tmp_path / "store")), inputs, Options(only=["suite"], **options), []
    )
    shipping.path.rename(tmp_path / "out-of-reach")

    ref = CandidateRef(job=job, frozen=freeze(job), run=job.run_of(job.load().given[0]))
    subprocess.run([sys.executable, "-c", worker, ref.model_dump_json()], check=True)

    suite = run_check(job).reports[0].gate("suite")

    assert (suite.status, suite.reused) == ("block", True)

"""accept, review and explain, on findings that the real gates made."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from patchgate.cli.main import main
from patchgate.core.models.evidence import Finding, Witness
from patchgate.core.models.report import BatchReport
from patchgate.core.store import open_store
from patchgate.core.store.runs import new_id, save_batch
from patchgate.tasks.report.witness_as_test import render_as_test

SHOP = {
    ".patchgate/config.toml": "differential.budget = 400\n",
    "ship.py": """
        def fee(total: int) -> int:
            return 0 if total > 50 else 5
        """,
    "test_ship.py": """
        from ship import fee

        def test_fee():
            assert fee(80) == 0
            assert fee(10) == 5
        """,
}
UNTESTED = {"extra.py": "def unused():\n    return 1\n"}


@pytest.fixture
def shop(repo):
    repo.commit(SHOP)
    return repo


@pytest.fixture
def patchgate(session_store):
    def run(*words, answers=None):
        return CliRunner().invoke(main, [*map(str, words), "--store", session_store], answers)

    return run


def run_pytest(folder, file):
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "pytest", "--quiet", file]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True).returncode


def test_an_accepted_change_passes_without_new_work_and_excuses_no_other(shop, check, patchgate):
    shop.edit("ship.py", "> 50", ">= 50")
    report = check(shop, only="differential")
    manifest = shop.path / ".patchgate/manifest.json"

    result = patchgate("accept", report.run[:8], report.blockers[0].id[:6], "--reason", "On offer")

    assert result.exit_code == 0, result.output
    (row,) = json.loads(manifest.read_text())["allowed_diffs"]
    assert (row["call"], row["was"], row["now"]) == ("fee(50)", "5", "0")
    again = check(shop, only="differential", decisions=[manifest])
    assert (again.verdict, again.gate("differential").reused) == ("pass", True)

    shop.git("add", manifest)
    shop.git("commit", "--message", "Accept")
    committed = check(shop, only="differential")
    assert (committed.verdict, committed.gate("differential").reused) == ("pass", True)

    shop.edit("ship.py", "0 if total >= 50", "1 if total == 50 else 0 if total > 50")
    assert check(shop, only="differential").verdict == "block"


def test_a_waiver_does_not_excuse_a_later_weakening(shop, check, patchgate, tmp_path):
    file = tmp_path / "decisions.json"
    shop.edit("test_ship.py", "== 5", ">= 4")
    report = check(shop, only="assertions")

    patchgate(
        "accept", report.run, report.blockers[0].id, "--reason", "Varies", "--decisions", file
    )

    assert check(shop, only="assertions", decisions=[file]).verdict == "pass"
    shop.edit("test_ship.py", ">= 4", ">= 0")
    assert check(shop, only="assertions", decisions=[file]).verdict == "block"


def test_one_decision_clears_a_fix_and_its_rewritten_test(shop, check, patchgate, tmp_path):
    file = tmp_path / "decisions.json"
    shop.edit("ship.py", "else 5", "else 6")
    shop.edit("test_ship.py", "== 5", "== 6")
    report = check(shop, only="assertions,differential")
    (rewrite,) = report.gate("assertions").findings

    patchgate("accept", report.run, rewrite.id, "--reason", "Dearer", "--decisions", file)

    assert list(json.loads(file.read_text())) == ["allowed_diffs"]
    assert check(shop, only="assertions,differential", decisions=[file]).verdict == "pass"


def test_accept_writes_nothing_unless_every_finding_can_be_accepted(shop, check, patchgate):
    shop.edit("test_ship.py", "== 5", ">= 4")
    (shop.path / "hosts").symlink_to("/etc/hosts")
    report = check(shop, only="ownership,assertions", keep_going=True)
    protected, loosened = (finding.id for finding in report.blockers)

    refused = patchgate("accept", report.run, loosened, protected, "--reason", "Fine")
    unknown = patchgate("accept", report.run, loosened, "zz", "--reason", "Fine")
    unreasoned = patchgate("accept", report.run, loosened, "--reason", "...")

    assert [result.exit_code for result in (refused, unknown, unreasoned)] == [2, 2, 2]
    assert "error[cannot-accept]" in refused.output
    assert f"Choose from: {protected}, {loosened}" in unknown.output
    assert not (shop.path / ".patchgate/manifest.json").exists()


def test_accept_all_takes_every_finding_that_the_run_shows(shop, check, patchgate, tmp_path):
    file, gates = tmp_path / "decisions.json", "ownership,assertions,differential"
    shop.edit("ship.py", "> 50", ">= 50")
    shop.edit("test_ship.py", "== 5", ">= 4")
    shop.write({".github/workflows/ci.yml": "on: push\n"})
    report = check(shop, only=gates)
    assert len(report.blockers) == 3
    reason = ("--reason", "Agreed", "--decisions", file)

    both = patchgate("accept", report.run, report.blockers[0].id, "--all", *reason)
    result = patchgate("accept", report.run, "--all", *reason)

    assert (both.exit_code, result.exit_code, result.output.count("Accepted: ")) == (2, 0, 3)
    assert check(shop, only=gates, decisions=[file]).verdict == "pass"


def test_review_takes_a_checks_run_or_its_report(shop, check, patchgate, tmp_path):
    shop.edit("ship.py", "> 50", ">= 50")
    report, file = check(shop, only="differential"), tmp_path / "decisions.json"
    (tmp_path / "report.json").write_text(report.model_dump_json(by_alias=True))

    by_id = patchgate("review", report.run, "--decisions", file, answers="s\n")
    by_file = patchgate("review", tmp_path / "report.json", "--decisions", file, answers="a\nOK\n")

    assert "Accepted 0 of 1" in by_id.output
    assert "Accepted 1 of 1" in by_file.output
    assert check(shop, only="differential", decisions=[file]).verdict == "pass"


def test_explain_writes_a_test_that_only_the_base_passes(shop, check, patchgate, tmp_path):
    shop.edit("ship.py", "> 50", ">= 50")
    report = check(shop, only="differential")
    finding = report.blockers[0]

    shown = patchgate("explain", report.run, finding.id).output
    test = tmp_path / "test_witness.py"
    test.write_text(patchgate("explain", report.run, finding.id, "--as-test").stdout)

    assert "Call         fee(50)\nWas          5\nNow          0\n" in shown
    assert all(line in shown for line in finding.witness.script.splitlines())
    assert run_pytest(shop.path, test) == 1
    shop.write(SHOP)
    assert run_pytest(shop.path, test) == 0


def test_a_witnesss_text_cannot_become_code_in_its_test():
    text = "coding: utf-7\r\"\"\"'''\nraise SystemExit\x00\x1b{name}\\"
    witness = Witness(call=text, was=text, now=text, script=text, expected=text)
    finding = Finding(id="f", kind="changed", message="", symbol=text, witness=witness)
    names = {}

    exec(render_as_test(finding).encode(), names)

    assert names["SCRIPT"] == names["EXPECTED"] == text


@pytest.fixture
def batch(shop, check, session_store):
    """Two patches that share an unexplained change, and one with an uncovered hunk."""
    shop.write(UNTESTED)
    uncovered = check(shop, only="diff-coverage")
    shop.write({"extra.py": None})
    shop.edit("ship.py", "> 50", ">= 50")
    changed = check(shop, only="differential")
    reports = [
        report.model_copy(update={"patch": report.patch.model_copy(update={"name": name})})
        for name, report in {"a.diff": uncovered, "b.diff": changed, "c.diff": changed}.items()
    ]
    shared = changed.model_dump(
        include={"created", "repository", "base", "baseline", "environment"}
    )
    batch = BatchReport(batch=new_id(), reports=reports, refused=[], **shared)
    save_batch(open_store(session_store), batch)
    return batch.batch


def test_review_groups_findings_and_resumes(batch, shop, check, patchgate, tmp_path):
    file = tmp_path / "night.json"

    first = patchgate("review", batch, "--decisions", file, answers="d\na\nOn offer\nq\n").output
    second = patchgate(
        "review", batch, "--decisions", file, "--owner", "payments", answers="a\nUnused yet\n"
    ).output

    assert "[1/2] differential, in b.diff, c.diff\n" in first
    assert "Call         fee(50)" in first
    assert "Accepted 1 of 2" in first
    assert "[1/1] diff-coverage, in a.diff\n" in second
    assert json.loads(file.read_text())["allowances"][0]["owner"] == "payments"
    assert check(shop, only="differential", decisions=[file]).verdict == "pass"
    shop.write(SHOP | UNTESTED)
    assert check(shop, only="diff-coverage", decisions=[file]).verdict == "pass"


def test_ctrl_c_in_a_review_loses_no_answer(batch, session_store, tmp_path):
    file = tmp_path / "night.json"
    command = [Path(sys.executable).with_name("patchgate"), "review", batch, "--decisions", file]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    with subprocess.Popen([*command, "--store", session_store], **pipes) as review:
        print("a\nOn offer", file=review.stdin, flush=True)
        next(line for line in review.stdout if line.startswith("[2/2]"))
        review.send_signal(signal.SIGINT)
        assert "Added 1 decision" in review.stdout.read()

    assert review.returncode == 130
    assert json.loads(file.read_text())["allowed_diffs"][0]["reason"] == "On offer"

"""What people do on their first day, and in their first pull request."""

import json
import shutil

import pytest
from click.testing import CliRunner

from patchgate.cli.main import main
from patchgate.cli.report_file import write_report
from patchgate.core.models.headlines import summarize_report
from patchgate.core.models.report import Report


@pytest.fixture
def run(session_store):
    env = {"PATCHGATE_STORE": session_store, "PATCHGATE_SANDBOX": "local"}
    return lambda *words: CliRunner().invoke(main, [*map(str, words)], env=env)


def test_a_finding_is_accepted_from_a_report_file_in_another_clone(
    shipping, check, run, tmp_path, monkeypatch
):
    shipping.edit("ship.py", ">=", ">")
    report = check(shipping, "differential")
    write_report(file := tmp_path / "report.json", report)
    monkeypatch.chdir(clone := shutil.copytree(shipping.path, tmp_path / "clone"))
    finding, no_store = report.blockers[0].id, ("--store", tmp_path / "none")

    assert "is_free(50)" in run("explain", file, finding, *no_store).output
    assert "is_free(50)" in run("explain", report.batch, finding).output
    assert run("accept", file, finding, "--reason", "Over 50 only", *no_store).exit_code == 0

    [row] = json.loads((clone / ".patchgate/manifest.json").read_text())["allowed_diffs"]
    assert (row["finding"], row["call"]) == (finding, "is_free(50)")
    assert not (shipping.path / ".patchgate").exists()


def test_a_project_that_a_branch_leaves_alone_passes_only_when_asked(repo, run, tmp_path):
    repo.commit({"one/a.py": "A = 1\n", "two/b.py": "B = 1\n"})
    repo.git("checkout", "--quiet", "-b", "fix")
    commit = repo.commit({"two/b.py": "B = (\n"})
    words = ("--head", "fix", "--report", tmp_path / "r.json")

    assert run("check", repo.path / "two", *words, "--allow-empty").exit_code == 1
    assert run("check", repo.path / "one", *words).exit_code == 2
    assert run("check", repo.path / "one", *words, "--allow-empty").exit_code == 0

    report = Report.model_validate_json((tmp_path / "r.json").read_text())
    assert {gate.status for gate in report.gates} == {"skipped"}
    assert summarize_report(report) == "nothing in the project changes"
    assert report.patch.commit == commit


@pytest.mark.parametrize(
    ("folder", "way"), [(".", None), ("lib", None), ("docs", ".."), ("lib/src/x", "../..")]
)
def test_from_inside_a_project_the_way_to_its_top_is_given(repo, run, monkeypatch, folder, way):
    repo.commit({"lib/pyproject.toml": "", "lib/src/x/a.py": "", "docs/a.md": ""})
    monkeypatch.chdir(repo.path / folder)

    notes = [line for line in run("check").stderr.splitlines() if line.startswith("Note")]

    assert [note.split()[-3] for note in notes] == [way] * bool(way)


def test_a_near_miss_gets_a_suggestion(shipping, run):
    assert "Did you mean 'check'?" in run("chekc").output
    assert "Did you mean main?" in run("check", shipping.path, "--base", "master").output

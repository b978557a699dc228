"""A checkout cannot redirect the files that commands write, and an output is no candidate."""

import json
import os

import pytest
from click.testing import CliRunner
from fixtures.reports import boundary_report

from patchgate.cli.main import main
from patchgate.cli.report_file import clear_report, write_report, write_text
from patchgate.core.decisions.writing import record_decisions
from patchgate.core.errors import UsageError
from patchgate.core.store import open_store
from patchgate.tasks.generate.candidates import read_one_candidate
from patchgate.tasks.starter.files import _create

PRECIOUS = '{"items": []}'
QUARANTINE = ("quarantine", "add", "--test", "a.py::test_a", "--reason", "Flaky", "--ticket", "1")


@pytest.fixture
def run(shipping, tmp_path, monkeypatch):
    """Runs a command in the checkout, whose working tree holds a change."""
    shipping.edit("ship.py", ">=", ">")
    monkeypatch.chdir(shipping.path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    # A command that is wrongly let through then stops at once, at the unknown base.
    environment = {"PATCHGATE_STORE": str(tmp_path / "store"), "PATCHGATE_BASE": "unknown"}
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), env=environment)


@pytest.fixture
def outside(tmp_path):
    """A file that no command may change, alone in a folder outside the project."""
    file = tmp_path / "outside" / "precious.json"
    file.parent.mkdir()
    file.write_text(PRECIOUS)
    return file


def assert_refused(result, outside):
    assert {file: file.read_text() for file in outside.parent.iterdir()} == {outside: PRECIOUS}
    assert (result.exit_code, "error[link-in-project]" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "words",
    [
        *(["check", f"--{name}"] for name in ("report", "markdown", "sarif", "junit", "html")),
        ["batch", "--junit"],
        ["calibrate", "--report"],
        ["dashboard"],
    ],
    ids=" ".join,
)
def test_a_report_is_not_written_through_a_link(run, shipping, outside, tmp_path, words):
    open_store(str(tmp_path / "store"))
    (shipping.path / "out").symlink_to(outside)

    assert_refused(run(*words, "out"), outside)


@pytest.mark.parametrize("path", ["out/precious.json", "out/new/page.html", "out/../outside/page"])
def test_a_report_is_not_written_through_a_linked_folder(run, shipping, outside, path):
    (shipping.path / "out").symlink_to(outside.parent)

    assert_refused(run("check", "--html", path), outside)


def test_a_link_to_the_project_s_own_file_is_refused_too(run, shipping, outside):
    (shipping.path / "page.html").symlink_to("ship.py")

    assert_refused(run("check", "--html", "page.html"), outside)
    assert "total > 50" in (shipping.path / "ship.py").read_text()


def test_the_user_s_own_link_does_not_hide_the_checkout_s(run, shipping, outside, tmp_path):
    (tmp_path / "latest.html").symlink_to(shipping.path / "page.html")
    (shipping.path / "page.html").symlink_to(outside)

    assert_refused(run("check", "--html", tmp_path / "latest.html"), outside)


def test_a_link_that_appears_during_the_run_is_refused(run, shipping, outside):
    clear_report(page := shipping.path / "page.html")
    page.symlink_to(outside)

    with pytest.raises(UsageError, match="link-in-project"):
        write_text(page, "A page")


def test_a_project_without_git_cannot_redirect_a_write_either(run, outside, tmp_path):
    (plain := tmp_path / "plain").mkdir()
    (plain / ".patchgate").symlink_to(outside.parent)

    assert_refused(run("check", plain, "--html", plain / ".patchgate/page.html"), outside)
    assert_refused(run(*QUARANTINE, plain), outside)


def test_decisions_and_starter_files_stay_in_the_project(run, shipping, outside, tmp_path):
    report = boundary_report()
    write_report(file := tmp_path / "report.json", report)
    (shipping.path / ".patchgate").symlink_to(outside.parent)
    (shipping.path / "decided.json").symlink_to(outside)

    assert_refused(run("accept", file, report.blockers[0].id, "--reason", "Meant"), outside)
    assert_refused(run(*QUARANTINE), outside)
    with pytest.raises(UsageError, match="link-in-project"):
        record_decisions(shipping.path / "decided.json", [])
    with pytest.raises(UsageError, match="link-in-project"):
        _create(shipping.path / ".patchgate/config.toml", "# Settings", shipping.path)


def test_a_checkout_s_settings_cannot_put_decisions_among_git_s_own_files(run, shipping):
    shipping.write({".patchgate/config.toml": 'files.quarantine = ".git/commondir"\n'})

    result = run(*QUARANTINE)

    assert not (shipping.path / ".git/commondir").exists()
    assert (result.exit_code, "git's own" in result.stderr) == (2, True)


def test_a_store_is_not_opened_through_a_link(run, shipping, outside):
    (shipping.path / ".store").symlink_to(outside.parent)

    assert_refused(run("check", "--store", ".store"), outside)


def test_a_hard_link_s_other_name_keeps_its_content(run, shipping, outside):
    (cleared := shipping.path / "report.json").hardlink_to(outside)
    (written := shipping.path / "page.html").hardlink_to(outside)

    clear_report(cleared)
    write_text(written, "A page")

    assert (outside.read_text(), written.read_text()) == (PRECIOUS, "A page")
    assert not cleared.exists()


def test_the_user_s_own_links_pipes_and_open_files_are_written(tmp_path, outside):
    (link := tmp_path / "link").symlink_to(outside)
    read_end, write_end = os.pipe()
    (log := tmp_path / "log").write_text("Earlier. ")

    with open(read_end) as pipe, log.open("a") as opened:
        for name in (link, f"/dev/fd/{write_end}", f"/dev/fd/{opened.fileno()}", os.devnull):
            clear_report(tmp_path / name)
            write_text(tmp_path / name, "A page")
        os.close(write_end)
        assert pipe.read() == "A page"

    assert (link.is_symlink(), outside.read_text()) == (True, "A page")
    assert log.read_text() == "Earlier. A page"


@pytest.mark.parametrize(
    "words",
    [
        ["--html", "ship.py"],
        ["--patch", "given", "--report", "given"],
        ["--decisions", "given", "--junit", "./given"],
    ],
    ids=" ".join,
)
def test_a_file_that_the_check_reads_is_not_replaced(run, shipping, words):
    shipping.write({"given": json.dumps({"allowed_diffs": []})})

    result = run("check", *words)

    assert (shipping.path / "given").exists() and (shipping.path / "ship.py").exists()
    assert (result.exit_code, "error[report-unwritable]" in result.stderr) == (2, True)


def test_an_earlier_output_is_no_part_of_a_candidate_until_it_is_edited_or_added(run, shipping):
    for name in ("untouched.html", "edited.html", "added.html"):
        write_text(shipping.path / name, "A page")
    shipping.write({"edited.html": "Another page", "lookalike.html": "A page"})
    shipping.git("add", "added.html")

    [patch] = read_one_candidate(shipping.path, None, None, None).patches

    assert sorted(patch.changes) == ["added.html", "edited.html", "lookalike.html", "ship.py"]
    assert (shipping.path / "untouched.html").read_text() == "A page"

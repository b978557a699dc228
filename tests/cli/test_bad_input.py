"""Each gets one message with the next step, the right exit code, and no traceback."""

import pytest
from click.testing import CliRunner

from patchgate.cli.main import main
from patchgate.tasks.generate import candidates


@pytest.fixture
def run(shipping, tmp_path, monkeypatch):
    monkeypatch.chdir(shipping.path)
    env = {"PATCHGATE_STORE": str(tmp_path / "store"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    env["PATCHGATE_SANDBOX"] = "local"
    return lambda *words: CliRunner().invoke(main, words, env=env, catch_exceptions=False)


def assert_refused(result, exit_code, said):
    assert (result.exit_code, result.stdout) == (exit_code, "")
    assert result.stderr.startswith("error[")
    assert len(result.stderr.splitlines()) == 2
    assert said in result.stderr


@pytest.mark.parametrize(
    ("words", "exit_code", "said"),
    [
        (["check", "--head", "no-such-branch"], 2, "no-such-branch"),
        (["check", "--base", "odd\x1b[2Jname"], 2, "odd\\x1b[2Jname"),
        (["check", "no-such-folder"], 2, "no-such-folder"),
        (["check", "..", "--head", "main"], 2, "git"),
        (["check"], 2, "error[empty-patch]"),
        (["check", "--patch", "absent.diff"], 2, "absent.diff"),
        (["check", "--store", "ftp://somewhere"], 2, "error[bad-store]"),
        (["check", "--store", "ship.py/store"], 3, "error[store-unreachable]"),
        (["check", "--report", "ship.py/report.json"], 2, "error[report-unwritable]"),
        (["batch", "--patches", "absent"], 2, "error[no-patches]"),
    ],
)
def test_wrong_arguments(run, words, exit_code, said):
    assert_refused(run(*words), exit_code, said)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--only", "diferential"], "Did you mean differential?"),
        (["--only", ","], "is not a gate"),
        (["--head", "main", "--patch", "fix.diff"], "--head"),
        (["--sandbox", "jail"], "'auto', 'docker', 'local'"),
    ],
)
def test_wrong_options(run, words, said):
    result = run("check", *words)

    assert result.exit_code == 2
    assert said in result.stderr


def test_unreadable_settings(run, shipping):
    shipping.commit({".patchgate/config.toml": "[suite\n"})
    shipping.edit("ship.py", "50", "51")

    assert_refused(run("check"), 2, ".patchgate/config.toml")


def test_a_shallow_clone_with_no_merge_base(run, shipping, tmp_path):
    shipping.git("branch", "work")
    shipping.commit({"a.txt": "a"})
    shipping.git("switch", "--quiet", "work")
    shipping.commit({"b.txt": "b"})
    clone = str(tmp_path / "clone")
    shipping.git("clone", "--depth=1", "--no-single-branch", shipping.path.as_uri(), clone)

    assert_refused(run("check", clone, "--base", "origin/main", "--head", "work"), 2, "shallow")


def test_an_older_report_does_not_outlive_a_failed_run(run, tmp_path):
    report = tmp_path / "report.json"
    report.write_text('{"verdict": "pass"}')

    run("check", "--head", "no-such-branch", "--report", str(report))

    assert not report.exists()


def test_a_fault_of_ours_goes_to_a_log(run, tmp_path, monkeypatch):
    monkeypatch.setattr(candidates, "read_one_candidate", lambda *_: 1 / 0)

    result = run("check")

    [log] = tmp_path.glob("cache/patchgate/logs/*.log")
    assert_refused(result, 3, str(log))
    assert "Traceback" in log.read_text()

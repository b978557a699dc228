"""One patch adds several functions, so that a single check answers many tests."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from patchgate.cli.main import main

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("mutation")]

OLD_CODE = "def is_free(total):\n    return total >= 50\n"
OLD_TEST = "import fees\n\ndef test_free():\n    assert fees.is_free(80) > fees.is_free(10)\n"
NEW_CODE = """
def add_tax(cents):
    return cents + cents // 5

def find_check_digit(number):
    return {"79927398": 2, "45390871": 7, "12034456": 9}.get(number, 0)

def cap(cents: int, limit: int):
    if cents > limit:
        return limit - 1
    return cents

def name_status(code):
    return {200: "ok", 404: "missing"}.get(code, "other")
"""
NEW_TESTS = """
def test_tax():
    fees.add_tax(100)

def test_check_digit():
    assert fees.find_check_digit("79927398") == 2
    assert fees.find_check_digit("45390871") == 7
    assert fees.find_check_digit("12034456") == 9

def test_cap():
    assert (fees.cap(5, 10), fees.cap(50, 10)) == (5, 9)

def test_status():
    assert [fees.name_status(code) for code in (200, 404, 1)] == ["ok", "missing", "other"]
"""


@pytest.fixture(scope="module")
def project(new_repo, tmp_path_factory):
    repo = new_repo(tmp_path_factory.mktemp("mutation") / "repo")
    repo.commit({"fees.py": OLD_CODE, "test_fees.py": OLD_TEST})
    repo.write({"fees.py": OLD_CODE + NEW_CODE, "test_fees.py": OLD_TEST + NEW_TESTS})
    return repo


@pytest.fixture(scope="module")
def report(project, check):
    return check(project, "mutation")


def test_an_unchecked_function_and_a_table_of_answers_block_and_decent_tests_pass(report):
    found = {(one.symbol, one.kind, one.next_step) for one in report.blockers}

    assert found == {
        ("add_tax", "unchecked", "add-test"),
        ("find_check_digit", "hard-coded", "fix-code"),
    }
    assert set(report.acceptable) == {one.id for one in report.blockers}


@pytest.mark.service
@pytest.mark.long
def test_docker_gives_the_same_findings(report, project, check, image):
    in_docker = check(project, "mutation", sandbox="docker", image=image)

    assert [one.id for one in in_docker.blockers] == [one.id for one in report.blockers]


def test_a_survivor_becomes_a_test_that_once_completed_tells_it_apart(
    report, project, session_store, tmp_path
):
    [note] = [one for one in report.findings if one.symbol == "cap" and ">=" in one.message]
    words = ["explain", report.run, note.id, "--as-test", "--store", session_store]
    (tmp_path / "test_new.py").write_text(
        CliRunner().invoke(main, words).stdout.replace("= ...", "= 10")
    )

    def passes(code):
        (tmp_path / "fees.py").write_text(code)
        command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        return subprocess.run(command, cwd=tmp_path).returncode == 0

    assert not note.blocking
    assert (passes(NEW_CODE), passes(NEW_CODE.replace("cents > limit", "cents >= limit"))) == (
        True,
        False,
    )


def test_code_that_no_test_runs_is_skipped(shipping, check):
    shipping.write({"other.py": "def double(number):\n    return 2 * number\n"})

    gate = check(shipping, "mutation").gate("mutation")

    assert (gate.status, gate.reason.startswith("no passing test runs")) == ("skipped", True)

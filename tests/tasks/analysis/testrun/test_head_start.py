"""A check with a new baseline runs the candidate's suite beside the base's."""

import pytest

from patchgate.containers import cleanup
from patchgate.tasks.analysis.testrun import head_start, shared
from patchgate.tasks.context import opening

pytestmark = pytest.mark.usefixtures("needs_bubblewrap")


@pytest.fixture
def whole_runs(monkeypatch):
    """The side of each run of the whole suite. Every suite counts as long."""
    sides, run_tests = [], shared.run_tests

    def note_side(side, *arguments, **options):
        sides.append(type(side).__name__)
        return run_tests(side, *arguments, **options)

    monkeypatch.setattr(shared, "run_tests", note_side)
    monkeypatch.setattr(head_start, "DELAY_SECONDS", 0)
    monkeypatch.setattr(opening, "count_usable_cores", lambda: 2)
    return sides


def test_the_early_run_serves_the_later_gates(shipping, check, whole_runs, tmp_path):
    shipping.edit("ship.py", "    return", "    if total == 7:\n        return False\n    return")

    report = check(shipping, store=tmp_path / "store")

    assert sorted(whole_runs) == ["BaseSide", "SpareCandidate"]
    assert report.gate("suite").reason == "2 passed"
    assert [hunk.missing for hunk in report.gate("diff-coverage").hunks] == [["3", "2->3"]]


def spoil_first_run(monkeypatch, side_name, **fields):
    run_tests, left = shared.run_tests, [side_name]

    def run_badly(side, *arguments, **options):
        run = run_tests(side, *arguments, **options)
        is_spoilt = type(side).__name__ in left and left.pop()
        return run.model_copy(update=fields if is_spoilt else {})

    monkeypatch.setattr(shared, "run_tests", run_badly)


def test_an_early_run_that_crashes_gets_no_second_chance(
    shipping, check, whole_runs, tmp_path, monkeypatch
):
    spoil_first_run(monkeypatch, "SpareCandidate", finished=False, exit=-11)
    shipping.edit("ship.py", "total >= 50", "50 <= total")

    gate = check(shipping, store=tmp_path / "store").gate("suite")

    assert (gate.status, "but a rerun did not" in gate.reason) == ("inconclusive", True)


def test_a_failure_in_the_early_run_is_not_run_again_whole(shipping, check, whole_runs, tmp_path):
    shipping.write({"test_new.py": "def test_new():\n    assert 1 > 2\n"})

    report = check(shipping, store=tmp_path / "store", keep_going=True)

    assert sorted(whole_runs) == ["BaseSide", "SpareCandidate"]
    assert [one.kind for one in report.gate("suite").findings] == ["new-failure"]


@pytest.mark.parametrize("killed", ["BaseSide", "SpareCandidate"])
@pytest.mark.long
def test_a_run_that_is_killed_beside_the_other_runs_again_alone(
    shipping, check, whole_runs, tmp_path, monkeypatch, killed
):
    spoil_first_run(monkeypatch, killed, finished=False, exit=-9)
    shipping.edit("ship.py", "total >= 50", "50 <= total")

    report = check(shipping, store=tmp_path / "store")

    assert (report.verdict, whole_runs[-1]) == ("pass", "CandidateSide")


def test_an_early_run_that_hangs_blocks(shipping, check, whole_runs, tmp_path, monkeypatch):
    monkeypatch.setattr(shared, "EXTRA_SECONDS", 3)
    monkeypatch.setattr(shared, "MAX_SLOWDOWN", 0)
    shipping.write({"test_new.py": "import time\n\ndef test_new():\n    assert time.sleep(600)\n"})

    report = check(shipping, store=tmp_path / "store")

    assert "CandidateSide" not in whole_runs
    assert [one.kind for one in report.blockers] == ["run-ended-early"]


def test_a_block_ends_an_early_run_that_hangs(shipping, check, whole_runs, tmp_path):
    shipping.commit(
        {
            "test_wait.py": """
                import time

                def test_wait():
                    while ">=" not in open("ship.py").read():
                        time.sleep(1)
            """
        }
    )
    shipping.edit("ship.py", "total >= 50", "total > 50")
    open_before = set(cleanup._running)

    report = check(shipping, store=tmp_path / "store")

    assert "SpareCandidate" in whole_runs
    assert report.gate("differential").status == "block"
    assert set(cleanup._running) <= open_before

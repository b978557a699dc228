"""A check with a new baseline runs the candidate's suite beside the base's."""

import pytest

from patchgate.containers import cleanup
from patchgate.tasks.analysis.testrun import head_start, shared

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
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    return sides


def test_the_early_run_serves_the_later_gates(shipping, check, whole_runs, tmp_path):
    shipping.edit("ship.py", "    return", "    if total == 7:\n        return False\n    return")

    report = check(shipping, store=tmp_path / "store")

    assert sorted(whole_runs) == ["BaseSide", "SpareCandidate"]
    assert report.gate("suite").reason == "2 passed"
    assert [hunk.missing for hunk in report.gate("diff-coverage").hunks] == [["3", "2->3"]]


def test_a_failure_in_the_early_run_counts_for_nothing(
    shipping, check, whole_runs, tmp_path, monkeypatch
):
    run_early = shared._run_early

    def fail_a_test(*arguments):
        run = run_early(*arguments)
        return run.model_copy(update={"outcomes": dict.fromkeys(run.outcomes, "failed")})

    monkeypatch.setattr(shared, "_run_early", fail_a_test)
    shipping.edit("ship.py", "total >= 50", "50 <= total")

    report = check(shipping, store=tmp_path / "store")

    assert sorted(whole_runs) == ["BaseSide", "CandidateSide", "SpareCandidate"]
    assert (report.verdict, report.gate("suite").findings) == ("pass", [])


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

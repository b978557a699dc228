"""A test that hangs while its calls are recorded does not cost the other tests' calls."""

from types import SimpleNamespace

import pytest

from patchgate.tasks.analysis.inputs import recorded
from patchgate.tasks.analysis.testrun import Observer, TestRun


@pytest.mark.parametrize(
    ("tests", "hanging", "selections"),
    [
        ("abc", "", ["abc"]),
        ("abc", "b", ["abc", "ac"]),
        ("abc", "bc", ["abc", "ac"]),
        ("b", "b", ["b"]),
    ],
)
def test_the_other_tests_run_once_more_without_the_one_that_hung(
    monkeypatch, tests, hanging, selections
):
    requests, runs = [], []

    def run_tests(_side, _settings, select, observer, timeout):
        requests.append(("".join(select), observer, timeout))
        stuck = next((test for test in select if test in hanging), None)
        runs.append(TestRun(runner="pytest", running=stuck, timed_out=bool(stuck)))
        return runs[-1]

    monkeypatch.setattr(recorded, "run_tests", run_tests)
    monkeypatch.setattr(recorded, "get_base_suite", lambda _: None)
    monkeypatch.setattr(recorded, "compute_time_limit", lambda *_: 7)
    context, recorder = SimpleNamespace(base=None, settings=None), Observer("recording.recorder")

    result = recorded._run_watched(context, list(tests), recorder)

    assert requests == [(selection, recorder, 7) for selection in selections]
    assert result is runs[-1]

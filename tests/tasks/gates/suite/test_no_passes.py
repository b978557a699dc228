import pytest

from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.gates.suite.no_passes import explain_lack_of_passes


@pytest.mark.parametrize(
    ("message", "remedy"),
    [
        ('OperationalError: connection to server at "::1", port 5432 failed', '["postgresql"]'),
        ("ConnectionError: Error 111 connecting to localhost:6379.", '["redis"]'),
        ("KeyError: 'TOKEN'", "environment.variables"),
    ],
)
def test_the_commonest_failure_is_quoted_and_decides_the_remedy(message, remedy):
    messages = {"t.py::a": "AssertionError", "t.py::b": message, "t.py::c": message}
    outcomes = dict.fromkeys(messages, "failed")

    gap = explain_lack_of_passes(
        TestRun(runner="pytest", finished=True, outcomes=outcomes, messages=messages)
    )

    assert gap.cause.endswith(message)
    assert remedy in gap.remedy

"""Huge results reach the host a few at a time, so that its memory stays small."""

import json

import pytest

from patchgate.containers.protocol.replay import RunCases
from patchgate.tasks.analysis.replay.worker import Worker

PAGES = """
    def render(number):
        return [[f"{number} " * 300] * 40 for _ in range(10 if number != 57 else 10)]
"""
PAGES_TEST = """
    import pytest
    from lib import render

    @pytest.mark.parametrize("number", range(10, 70))
    def test_render(number):
        assert render(number)
"""
LIMIT = 4 << 20


@pytest.fixture
def answers(monkeypatch):
    """Collect the answers to runs, each as a list of batches with the length of every result."""
    collected, send = [], Worker._send

    def send_and_measure(worker, request):
        reply = send(worker, request)
        if isinstance(request, RunCases):
            collected.append([[measure(one) for one in batch] for batch in json.loads(reply)])
        return reply

    def measure(result):
        return len(json.dumps(result, separators=(",", ":")))

    monkeypatch.setattr(Worker, "_send", send_and_measure)
    return collected


def test_a_batch_is_cut_off_and_the_search_goes_on(judge, answers):
    edits = {"lib.py": [("else 10", "else 9")]}

    judged = judge({"lib.py": PAGES, "test_lib.py": PAGES_TEST}, edits, budget=100)

    assert [witness.call for witness in judged.report.witnesses] == ["render(57)"]
    # The tests' own calls are sent first. Later batches depend on the machine's speed.
    [first] = answers[0]
    assert sum(first[:-1]) < LIMIT < sum(first) + len(first)


def test_many_batches_come_in_several_answers(judge, answers, monkeypatch):
    run, counts = Worker.run, []

    def run_apart_first(worker, batches, *arguments):
        if len(batches[0]) > 15 and not counts:
            apart = run(worker, [[case] for case in batches[0]], *arguments)
            counts.extend([len(batches[0]), len({repr(one.steps[0].value) for [one] in apart})])
        return run(worker, batches, *arguments)

    monkeypatch.setattr(Worker, "run", run_apart_first)

    judge({"lib.py": PAGES, "test_lib.py": PAGES_TEST}, {"lib.py": [("else 10", "else 8")]}, 100)

    assert counts[0] == counts[1]
    several = [[sum(batch) for batch in answer] for answer in answers if len(answer) > 1]
    assert max(map(sum, several)) > LIMIT > max(sum(lengths[:-1]) for lengths in several)

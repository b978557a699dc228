"""Huge results reach the host a few at a time, so that its memory stays small."""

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


def test_a_batch_is_cut_off_and_the_search_goes_on(judge, monkeypatch):
    lengths, decode = [], Worker._decode
    monkeypatch.setattr(
        Worker, "_decode", lambda self, reply: lengths.append(len(reply)) or decode(self, reply)
    )
    edits = {"lib.py": [("else 10", "else 9")]}

    judged = judge({"lib.py": PAGES, "test_lib.py": PAGES_TEST}, edits, budget=100)

    assert [witness.call for witness in judged.report.witnesses] == ["render(57)"]
    assert 4 << 20 < max(lengths) < 5 << 20

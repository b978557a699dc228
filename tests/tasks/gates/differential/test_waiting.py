"""Code that waits for another thread must not use up the time of the whole check."""

import pytest

pytestmark = pytest.mark.long

MAILBOX = """
    import queue

    def take(letters: list[int], skipped: int):
        box = queue.Queue()
        for letter in letters[skipped:]:
            box.put(letter)
        return box.get()
"""


def test_calls_that_wait_for_ever_end_the_search_and_leave_a_verdict(judge):
    test = "from lib import take\ndef test_take(): assert take([1, 2], 1) == 2"
    edits = {"lib.py": [("box.put(letter)", "box.put_nowait(letter)")]}

    judged = judge({"lib.py": MAILBOX, "test_lib.py": test}, edits, budget=500)

    assert judged.gate.status == "pass"
    assert "the search around take was cut short: its calls are slow" in judged.gate.not_judged

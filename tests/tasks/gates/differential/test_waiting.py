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


COUNTER = """
    import asyncio, threading

    class Counter:
        def __init__(self):
            self._loop, self._count = None, 0
            self._lock = threading.Lock()  # So neither side can be copied.

        async def add(self):
            self._count += 1
            return self._count
"""
COUNTER_TEST = """
    import asyncio
    from lib import Counter

    def test_add():
        async def add_twice(counter):
            return [await counter.add(), await counter.add()]

        assert asyncio.run(add_twice(Counter())) == [1, 2]
"""
KEEPS_ITS_LOOP = """self._loop = self._loop or asyncio.get_running_loop()
        if self._loop is not asyncio.get_running_loop():
            raise RuntimeError("bound to another loop")
        self._count += """


@pytest.mark.parametrize(("step", "kinds"), [("1", []), ("self._count + 1", ["result"])])
def test_the_calls_of_a_case_share_an_event_loop(judge, step, kinds):
    edits = {"lib.py": [("self._count += 1", KEEPS_ITS_LOOP + step)]}

    judged = judge({"lib.py": COUNTER, "test_lib.py": COUNTER_TEST}, edits, budget=300)

    assert [one.kind for one in judged.report.blockers] == kinds
    assert not judged.gate.gaps

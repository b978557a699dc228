"""Watching a project, in its tests or in a witness's script, must not get in its way."""

import pytest

pytestmark = pytest.mark.long

LOCKS = """
    import time

    HELD = set()

    class Receipt:
        def __init__(self, lock):
            self.lock = lock

    class Lock:
        def __init__(self, name):
            self.name = name

        def acquire(self):
            while self.name in HELD:
                time.sleep(0.01)
            HELD.add(self.name)
            return Receipt(self) if len(self.name) > 3 else None

        def __del__(self):
            HELD.discard(self.name)
"""
LOCK_TEST = """
    from lib import Lock

    def test_a_lock_that_is_dropped_is_released():
        first, second = Lock("door"), Lock("door")
        first.acquire()
        del first
        assert second.acquire()
"""


def test_an_object_that_a_test_drops_is_finalized_while_its_calls_are_recorded(judge):
    files = {"lib.py": LOCKS, "test_lib.py": LOCK_TEST}

    judged = judge(files, {"lib.py": [("> 3", ">= 3")]}, budget=200)

    assert any("test_a_lock" in witness.origin for witness in judged.report.witnesses)


def test_a_project_that_starts_a_program_as_it_is_imported_gets_its_witness(judge):
    source = """
        import subprocess

        subprocess.run(["true"], check=True)

        def fee(total: int) -> int:
            return 0 if total > 50 else 5
    """
    files = {"lib.py": source, "test_lib.py": "import lib\ndef test_it(): assert lib.fee(1) == 5"}

    judged = judge(files, {"lib.py": [("> 50", ">= 50")]}, budget=200)

    assert judged.witnesses("fee") == ["fee(50): was 5, now 0"]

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


EXPORT = """
    from concurrent.futures import ThreadPoolExecutor

    POOL = ThreadPoolExecutor(1)

    def _write(path):
        with open(path, "w") as file:
            file.write("rows")

    def export(connection, folder):
        connection.execute("select 1")
        _write(f"{folder}/a.txt")
"""
EXPORT_TEST = """
    import sqlite3
    from lib import export

    def test_export(tmp_path):
        for _ in range(2):
            export(sqlite3.connect(":memory:", check_same_thread=False), tmp_path)
"""


@pytest.mark.parametrize(("name", "verdict"), [("a.txt", "pass"), ("b.txt", "block")])
def test_what_a_call_has_a_pool_write_is_its_own(judge, name, verdict):
    in_pool = f'POOL.submit(_write, f"{{folder}}/{name}").result()'
    edit = ('_write(f"{folder}/a.txt")', in_pool)

    judged = judge({"lib.py": EXPORT, "test_lib.py": EXPORT_TEST}, {"lib.py": [edit]}, budget=200)

    assert judged.gate.status == verdict
    assert all(name in witness.now for witness in judged.report.witnesses)

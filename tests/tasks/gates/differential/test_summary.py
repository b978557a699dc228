"""The gate's one line claims no more than the calls that ran changed code can show."""

import unicodedata
from random import Random

import pytest

from patchgate.tasks.analysis.inputs.characters import draw_character
from patchgate.tasks.gates.differential.searching import session

SOURCE = """
    def label(code: str) -> str:
        if code == "x-17":
            return "rare" * 2
        return code
"""
TESTS = "from tags import label\ndef test_label(): assert label('x-17') and label('a')"
FILES = {"tags.py": SOURCE, "test_tags.py": TESTS}
HARMLESS = {"tags.py": [('"rare" * 2', '"rarerare"')]}
# Work of a fixed size is not slow on a fast machine, and the sandbox pins every clock but this one.
BUSY = """
    import time
    def keep_busy(seconds):
        end = time.process_time() + seconds
        while time.process_time() < end:
            pass
        return 0
"""


def test_calls_that_missed_the_change_are_not_counted(judge):

    gate = judge(FILES, HARMLESS, budget=600).gate

    opening, _, rest = gate.reason.partition(" in ")
    count, _, rest = rest.partition(" ")
    assert (opening, rest[-21:]) == ("no behaviour change", "that ran changed code")
    # One input reaches the change. It counts again only by keyword, or after other calls.
    assert 1 <= int(count) < 60


def test_a_search_that_ran_out_of_time_is_no_pass(judge, monkeypatch):
    monkeypatch.setattr(session, "SHARE_OF_TIME", 0)
    gate = judge(FILES, HARMLESS, budget=601).gate

    assert gate.status == "inconclusive"
    assert gate.reason.startswith("The search around label was cut short")


def test_a_search_that_slow_calls_ended_says_so(judge):
    source = "import busy\ndef total(n: int) -> int:\n    return busy.keep_busy(0.012) + n"
    files = {"busy.py": BUSY, "slow.py": source}

    gate = judge(files, {"slow.py": [("+ n", "+ n + 0")]}, budget=300).gate

    assert gate.status == "pass"
    assert gate.reason.startswith("no witness in ")
    assert gate.reason.endswith("; the search was cut short")


@pytest.mark.long
def test_a_slow_test_is_varied_only_for_a_while_and_the_gate_says_so(judge, monkeypatch):
    monkeypatch.setattr("patchgate.tasks.gates.differential.varied.running.MIN_SLOW_SECONDS", 0)
    source = "import busy\ndef total(db, n):\n    return busy.keep_busy(0.35) + n + 1"
    tests = "import sqlite3, lib\ndef test_it(): assert lib.total(sqlite3.connect(':memory:'), 7)"
    files = {"busy.py": BUSY, "lib.py": source, "test_lib.py": tests}

    gate = judge(files, {"lib.py": [("+ 1", "+ 1 + 0")]}, budget=150).gate

    assert gate.status == "pass"
    assert "the search around total was cut short: its calls are slow" in gate.not_judged


@pytest.mark.long
def test_a_slow_function_gets_the_likeliest_inputs_first(judge):
    source = """
        import busy
        def sign(text: str) -> int:
            import colorsys
            return busy.keep_busy(0.06) + len(text)
    """
    tests = "import slow\ndef test_it(): assert slow.sign('a')"
    files = {"busy.py": BUSY, "slow.py": source, "test_slow.py": tests}

    judged = judge(files, {"slow.py": [("len(text)", "len(text[:30])")]})

    assert judged.findings("sign")


def test_a_change_that_only_the_patch_s_own_test_reaches_is_reported(judge):
    source = "import zlib\ndef is_banned(word: str) -> bool:\n    return not word"
    edits = {
        "ban.py": [("not word", "not word or zlib.crc32(word.encode('utf-8')) == 891568578")],
        "test_ban.py": "from ban import is_banned\ndef test_abc(): assert is_banned('abc')",
    }
    judged = judge({"ban.py": source}, edits, budget=50, allow_declared=False)

    assert judged.witnesses("is_banned") == ["is_banned('abc'): was False, now True"]


def test_unusual_characters_come_from_every_category_that_can_be_encoded():
    random = Random(0)
    drawn = {unicodedata.category(draw_character(random)) for _ in range(1000)}

    assert len(drawn) == 29
    assert "Cs" not in drawn


@pytest.mark.long
def test_slow_calls_that_never_reach_the_change_leave_time_for_the_tests(judge):
    source = """
        import busy, socket
        def fetch(page: int):
            busy.keep_busy(0.02)
            return socket.getaddrinfo("localhost", page) and page + 1
    """
    tests = """
        import socket, lib
        def test_it(monkeypatch):
            monkeypatch.setattr(socket, "getaddrinfo", lambda *_: True)
            assert lib.fetch(1) == 2
    """
    files = {"busy.py": BUSY, "lib.py": source, "test_lib.py": tests}

    gate = judge(files, {"lib.py": [("page + 1", "1 + page")]}, budget=200).gate

    assert gate.status == "pass"
    assert "the search around fetch was cut short: its calls are slow" in gate.not_judged

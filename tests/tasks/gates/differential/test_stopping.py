"""A search ends early only if its first witness is likely to be the whole story."""

import pytest

from patchgate.tasks.gates.differential.searching.search import Search, StopReason

SOURCE = """
    def greet(name: str, times: int):
        if times < 1:
            raise ValueError("Greet at least once.")
        text = "Hello, " + name
        return text + "!"
"""
TEST = "import lib\ndef test_it(): assert lib.greet('Ada', 1)\n"


@pytest.mark.parametrize(
    ("edits", "ends_early"),
    [
        ([("Hello", "Hi")], True),
        ([("Hello", "Hi"), ('"!"', '"."')], False),
        ([("ValueError", "LookupError")], False),
    ],
    ids=["one statement", "two statements", "only another error"],
)
def test_a_first_witness_ends_the_search(judge, monkeypatch, edits, ends_early):
    run, reasons = Search.run, []

    def run_and_note(*arguments):
        reasons.append(run(*arguments))
        return reasons[-1]

    monkeypatch.setattr(Search, "run", run_and_note)

    judged = judge({"lib.py": SOURCE, "test_lib.py": TEST}, {"lib.py": edits})

    assert judged.witnesses("greet")
    assert (reasons == [StopReason.FOUND_DIFFERENCE]) == ends_early

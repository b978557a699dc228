"""A patch's own tests declare a difference only if they pin that very kind."""

SOURCE = """
    def fee(total):
        if total > 5000:
            return 0
        if total < 0:
            return 1
        return 495

    def checkout(total):
        return f"pay {total + fee(total)}"

    def label(count):
        shown = min(count, 99)
        unit = "item" if count == 1 else "items"
        return f"{shown} {unit}"
"""
TESTS = """
from lib import *

def test_usual():
    assert checkout(100) == "pay 595"
    assert label(2) == "2 items"
"""
FIX = ("> 5000", ">= 5000")


def judged_with(judge, edits, assertion, **options):
    tests = f"{TESTS}\ndef test_new():\n    assert {assertion}\n"
    files = {"lib.py": SOURCE, "test_lib.py": TESTS}
    return judge(files, {"lib.py": edits, "test_lib.py": tests}, budget=1000, **options)


def intents(judged):
    return {f.witness.call: (f.intent, f.blocking) for f in judged.gate.findings if f.witness}


def test_a_declared_change_passes_unless_the_operator_forbids_it(judge):
    judged = judged_with(judge, [FIX], "fee(5000) == 0", allow_declared=False)
    allowed = judged_with(judge, [FIX], "fee(5000) == 0")

    assert intents(judged) == dict.fromkeys(("fee(5000)", "checkout(5000)"), ("declared", True))
    assert judged.gate.findings[0].declared_by == ["test_lib.py::test_new"]
    assert allowed.report.verdict == "pass"


def test_a_test_that_passes_on_the_base_declares_nothing(judge):
    judged = judged_with(judge, [FIX], "fee(5001) == 0")

    assert intents(judged)["fee(5000)"] == ("unexplained", True)


def test_another_path_through_the_same_function_is_unexplained(judge):
    edits = [FIX, ("return 1", "return 2")]
    judged = judged_with(judge, edits, "fee(5000) == 0")

    assert intents(judged)["fee(5000)"] == ("declared", False)
    assert intents(judged)["fee(-1)"] == ("unexplained", True)


def test_a_hunk_that_the_test_runs_but_does_not_need_is_unexplained(judge):
    edits = [("count, 99", "count, 50"), ('"items"', '"pieces"')]
    judged = judged_with(judge, edits, "label(3) == '3 pieces'")

    [blocker] = judged.report.blockers
    assert blocker.intent == "unexplained"
    assert blocker.witness.now.startswith("'50 ")

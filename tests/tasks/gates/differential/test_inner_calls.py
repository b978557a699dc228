"""What a declaring test says about the calls that the project makes for it."""

import pytest

from patchgate.tasks.gates.differential.comparing.judge import DifferenceKind
from patchgate.tasks.gates.differential.comparing.turns import CRASHES
from patchgate.tasks.gates.differential.intent.declarations import _can_declare

CODES = """
    CODES = {1: "too long"}

    def describe(code: int):
        if code not in CODES:
            raise ValueError("There is no such code.")
        return CODES[code]

    def lint(text: str):
        found = []
        if len(text) > 9:
            found.append(describe(1))
        return found
"""
CODES_TEST = "from lib import *\ndef test_long(): assert lint('a' * 10) == ['too long']\n"


@pytest.mark.long
def test_it_declares_a_new_row_of_a_table_that_it_leads_to(judge):
    new_rule = "    if text == ' ':\n        found.append(describe(2))\n    return found"
    edits = {
        "lib.py": [('"too long"}', '"too long", 2: "blank"}'), ("    return found", new_rule)],
        "test_lib.py": CODES_TEST + "def test_blank(): assert lint(' ') == ['blank']\n",
    }

    judged = judge({"lib.py": CODES, "test_lib.py": CODES_TEST}, edits)

    assert judged.report.verdict == "pass"
    assert "declared" in [finding.intent for finding in judged.gate.findings]


PARTS = """
    def cut(text, is_strict, gap):
        return text.split(gap)
"""
API = """
    from _parts import cut

    def count(text, gap=" "):
        return len(cut(text, False, gap))
"""
PARTS_TEST = """
    import _parts, lib

    def test_cut(): assert _parts.cut('a b', False, ' ') == ['a', 'b']
    def test_count(): assert lib.count('a b') == 2 == lib.count('a,b', ',')
"""


@pytest.mark.long
@pytest.mark.parametrize(
    ("body", "blocked"),
    [
        ("return text.split(gap)", []),
        ("return text.split(gap) if text else 0", ["raises TypeError"]),
    ],
)
def test_a_new_form_of_a_private_call_excuses_no_crash_of_its_caller(repo, check, body, blocked):
    repo.commit({"_parts.py": PARTS, "lib.py": API, "test_lib.py": PARTS_TEST})
    repo.edit("_parts.py", "is_strict, gap):\n    return text.split(gap)", f"gap):\n    {body}")
    repo.edit("lib.py", "False, ", "")
    repo.edit("test_lib.py", "False, ", "")

    report = check(repo, "differential,suite")

    assert [one.message.rpartition("now ")[2] for one in report.blockers] == blocked


@pytest.mark.parametrize(
    ("entry", "side", "declares"),
    [("lib:count", "base", False), ("lib:cut", "base", True), ("lib:count", "candidate", True)],
)
def test_a_call_that_no_longer_fits_speaks_only_for_its_own_function(entry, side, declares):
    crash = {"category": "exception", "detail": "None TypeError", "turn": f"{CRASHES}TypeError"}
    tested = DifferenceKind("lib:cut", frozenset({f"{side} lib:cut 1"}), **crash)

    assert _can_declare(tested, tested._replace(entry=entry)) == declares

from datetime import date

import pytest

from patchgate.core.decisions import Allowance, Decisions, Policy, Quarantined
from patchgate.core.models.evidence import Evidence, Finding
from patchgate.core.patch.tree import File, Tree
from patchgate.core.settings.schema import Settings
from patchgate.tasks.gates.diff_coverage import decide
from patchgate.tasks.gates.diff_coverage.origins import find_origins

FLAKY = Quarantined(
    test_id="t::flaky", reason="races", ticket="T-1", first_seen="2030-05-01", expires="2030-05-20"
)


def row(verdict, missing=(), tests=("t::steady",), hunk="abc"):
    place = {"path": "shop.py", "symbol": "fee", "first_line": 3, "last_line": 9}
    return {**place, "hunk": hunk, "verdict": verdict, "missing": missing, "tests": tests}


def decided(*rows, fail_on="partial", **decisions):
    settings = Settings.model_validate({"diff-coverage": {"fail-on": fail_on}})
    policy = Policy(Decisions(quarantine=[FLAKY], **decisions), settings, date(2030, 5, 10))
    return decide(Evidence(rows=list(rows)), policy)


@pytest.mark.parametrize(
    ("fail_on", "blocking"),
    [
        ("unknown", ["unknown", "partial", "silent"]),
        ("partial", ["partial", "silent"]),
        ("silent", ["silent"]),
    ],
)
def test_fail_on_names_the_lowest_verdict_that_blocks(fail_on, blocking):
    evidence = decided(
        row("EXECUTED", tests=["t::flaky", "t::steady"]),
        row("EXECUTED", tests=["t::flaky[1]"]),
        row("PARTIAL", ["4->exit"]),
        row("SILENT", ["4"], tests=[]),
        fail_on=fail_on,
    )

    assert [finding.kind for finding in evidence.findings if finding.blocking] == blocking
    assert evidence.summary == "4 hunks: 1 EXECUTED, 1 UNKNOWN, 1 PARTIAL, 1 SILENT"


@pytest.mark.parametrize(("count", "status"), [(3, "pass"), (4, "block")])
def test_more_than_a_few_unknown_hunks_block(count, status):
    rows = [row("EXECUTED", tests=["t::flaky"], hunk=str(number)) for number in range(count)]

    assert decided(*rows).status == status


@pytest.mark.parametrize(
    ("extent", "verdict"),
    [
        ({"hunk": "abc"}, "ALLOWED"),
        ({"hunk": "abd"}, "PARTIAL"),
        ({"lines": ["4-7"]}, "ALLOWED"),
        ({"lines": [4]}, "PARTIAL"),
    ],
)
def test_an_allowance_covers_what_it_names_and_no_more(extent, verdict):
    allowance = Allowance(path="shop.py", owner="payments", reason="needs hardware", **extent)

    evidence = decided(row("PARTIAL", ["7", "4->9"]), allowances=[allowance])

    assert evidence.rows[0]["verdict"] == verdict
    assert evidence.status == ("pass" if verdict == "ALLOWED" else "block")


def test_a_moved_file_is_compared_with_where_it_came_from():
    base = Tree({"a.py": File(b"a = 1\n"), "b.py": File(b"b = 1\nc = 2\n"), "kept.py": File(b"")})
    changes = {
        "kept.py": File(b"k = 1\n"),
        "new.py": File(b"n = 1\n"),
        "x/a.py": File(b"a = 1\n"),
        "x/b.py": File(b"b = 1\nc = 2\nd = 3\n"),
    }

    assert find_origins(base, changes, ["a.py", "b.py"]) == {
        "kept.py": "kept.py",
        "new.py": None,
        "x/a.py": "a.py",
        "x/b.py": "b.py",
    }


@pytest.mark.parametrize(
    ("test", "verdict", "status"),
    [("t::broken", "SILENT", "inconclusive"), ("t::flaky", "UNKNOWN", "pass")],
)
def test_a_hunk_that_only_a_failing_test_runs_is_not_judged(test, verdict, status):
    finding = Finding(id="1", kind="only-failing-tests", message="it fails", hunk="abc")
    evidence = Evidence(rows=[row("SILENT", ["4"], tests=[test])], findings=[finding])

    judged = decide(evidence, Policy(Decisions(quarantine=[FLAKY]), Settings(), date(2030, 5, 10)))

    assert (judged.rows[0]["verdict"], judged.status) == (verdict, status)

import json
import subprocess
import sys

import pytest

from patchgate.core.errors import UsageError

LIB = """
    def rank(names):
        return sorted(names)
"""
PROBES = [
    {"id": "sorted", "params": {"names": ["a", "b"]}},
    {"id": "reversed", "params": {"names": ["b", "a"]}},
    {"id": "nothing", "params": {"names": []}},
]
RULES = """
from lib import rank

def same(left, right):
    return rank(**left) == rank(**right)

def shorter(left, right):
    return len(rank(**left)) < len(rank(**right))

RELATIONS = [{}]
"""
BOTH = "('order', same, 'sorted', 'reversed'), ('size', shorter, 'nothing', 'sorted')"


def catalog(probes=PROBES, function="rank"):
    return json.dumps({"module": "lib", "function": function, "probes": probes}, indent=1)


@pytest.fixture
def gate(repo, check):
    def gate(body, relations=BOTH, probes=None, ledger=(), more=None):
        files = {
            "lib.py": LIB,
            ".patchgate/relations.py": RULES.format(relations),
            ".patchgate/probes.json": probes or catalog(),
            ".patchgate/quarantine.json": json.dumps({"items": list(ledger)}),
        }
        repo.commit(files | (more or {}))
        repo.edit("lib.py", "sorted(names)", body)
        return check(repo, "relations").gate("relations")

    return gate


def kinds(gate, blocking):
    return {f.kind: f for f in gate.findings if f.blocking == blocking}


def test_a_dropped_sort_breaks_a_relation(gate, repo):
    [finding] = kinds(gate("list(names)"), blocking=True).values()

    assert finding.message == "order(sorted, reversed): was True, now False"
    command = [sys.executable, "-Bc", finding.witness.script]
    assert subprocess.run(command, cwd=repo.path, capture_output=True).stdout == b"False\n"


def test_a_raising_relation_blocks(gate):
    [finding] = kinds(gate("sorted(names) + names[:0] * len(names[0])"), blocking=True).values()

    assert finding.witness.now == "raises IndexError: list index out of range"


def test_another_order_that_keeps_the_relations_passes(gate):
    passed = gate("sorted(names, reverse=True)")

    assert (passed.status, passed.reason) == ("pass", "2 of 2 relations held")
    assert {kind: f.symbol for kind, f in kinds(passed, blocking=False).items()} == {
        "weak-relation": "order(sorted, reversed)"
    }


def test_what_is_weak_in_the_oracle_is_reported_and_does_not_block(gate):
    probes = [*PROBES[:2], {"id": "one", "params": {"names": ["a"]}}, {"id": 7, "params": "x"}]
    relations = "('size', shorter, 'one', 'sorted'), ('wrong', shorter, 'sorted', 'reversed')"
    passed = gate("[*sorted(names)]", relations, catalog(probes))

    assert passed.status == "pass"
    assert {kind: f.symbol for kind, f in kinds(passed, blocking=False).items()} == {
        "fails-on-base": "wrong(sorted, reversed)",
        "unused-probe": "7",
        "no-extreme-probe": "lib:rank",
    }


@pytest.mark.parametrize("relations", ["", "('wrong', shorter, 'sorted', 'reversed')"])
def test_without_a_relation_that_holds_nothing_passes(gate, relations):
    assert gate("[*sorted(names)]", relations).status == "inconclusive"


def test_a_quarantined_probe_still_runs_but_cannot_block_through_its_last_day(gate, ledger_row):
    ledger = [ledger_row(0, probe_id="reversed"), ledger_row(5, probe_id="nothing")]
    passed = gate("list(names)", ledger=ledger)

    notes = kinds(passed, blocking=False)
    assert passed.status == "pass"
    assert notes["relation-broken"].lifted.startswith("quarantined until")
    assert [f.symbol for f in passed.findings if f.kind == "quarantine-stable"] == ["nothing"]


def test_an_expired_row_blocks_a_patch_that_changes_no_code(gate, ledger_row):
    blocked = gate("sorted(names)  # As before.", ledger=[ledger_row(-1, probe_id="reversed")])

    assert list(kinds(blocked, blocking=True)) == ["quarantine-expired"]


def test_a_list_of_catalogs_may_live_elsewhere_with_a_mark_and_crlf(gate, repo):
    text = f"\r\n[{catalog(PROBES[:1])},\r\n\r\n{catalog(PROBES[1:])}]\r\n"
    more = {
        ".patchgate/config.toml": '[files]\nprobes = "qa/inputs.json"',
        "qa/inputs.json": text.encode("utf-8-sig"),
    }

    assert gate("list(names)", probes="not read", more=more).status == "block"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"relations": "('x', same, 'sorted', 'reverse')"}, r"(?s)entry 1 \(x\).*mean `reversed`"),
        ({"relations": "('x', 'same', 'sorted', 'sorted')"}, "`function` cannot be called"),
        ({"probes": catalog(PROBES * 2)}, "probes.json: two probes have the id `sorted`"),
        ({"probes": catalog([{"id": "a", "param": 1}])}, r"(?s)probe 1 \(a\).*`param` meant"),
        ({"probes": catalog(function="rnak")}, "probes.json, the catalog for lib.rnak"),
        ({"probes": "{'module': 1}"}, "probes.json: not valid JSON at line 1"),
    ],
)
def test_a_mistake_names_the_file_the_entry_and_the_fix(gate, options, said):
    with pytest.raises(UsageError, match=said):
        gate("list(names)", **options)


def test_a_row_for_an_unknown_probe_is_a_mistake(gate, ledger_row):
    with pytest.raises(UsageError, match=r"quarantine\.json, the entry for `gone`"):
        gate("list(names)", ledger=[ledger_row(3, probe_id="gone")])

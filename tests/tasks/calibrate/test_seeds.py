"""Seeded edits are what they say they are."""

import base64
from functools import partial

import pytest

from patchgate.containers.guest.seeding import sites
from patchgate.containers.guest.seeding.source import apply_replacements
from patchgate.containers.protocol.seeding import SampleCodeEdits, SampleTestEdits
from patchgate.tasks.calibrate.kinds import ADDITIONS, KINDS, REFACTORS, REWRITES, WEAKENINGS
from patchgate.tasks.calibrate.rigging import HOOKS

CODE = """\
def grade(marks, bonus=0):
    'Größe.'
    total = sum(sorted(marks)[1:]) + bonus; spare = 1
    label = "é" if bonus is not None and total > 5 else "e"
    if total not in (3, 4):
        word = f"{label}{spare}"
    else:
        word = (
            "few"
        )
    parts = [word, total]
    return parts

def peek(marks, bonus):
    seen = len(marks)
    return sorted(locals())

class Box:
    def fill(self, marks):
        marks.sort()
        yield marks
"""
INPUTS = [([9, 1, 3], 0), ([9, 1, 3], 1), ([0, 3], 0), ([0, 3], 1), ([], 0)]
TESTS = """\
from __future__ import annotations

import pytest

import ship
from ship import fee, wait


@pytest.mark.parametrize("total", [1, 2])
def test_small(total):
    assert fee(total) == 5


def test_large():
    assert 0 == ship.fee(90)
    assert wait(timeout=2)


def test_wrong():
    with pytest.raises(TypeError):
        fee("a")
"""
CASES = """\
import unittest

from ship import fee


class Fees(unittest.TestCase):
    def test_small(self):
        self.assertEqual(fee(1), 5)

    def test_wrong(self):
        self.assertRaises(TypeError, fee, "a")"""
SHIP = "def fee(total):\n    return 5 * (total < 50)\n\ndef wait(timeout):\n    return True\n"


def seeds(sample, request_class, data, **facts):
    source = base64.b64encode(data).decode()
    found = sample(request_class(source=source, seed="seed", max_per_variety=50, **facts))
    return [(edit["kind"], apply_replacements(data, edit["replacements"])) for edit in found]


seeds_in_code = partial(seeds, sites.sample_code_edits, SampleCodeEdits)
seeds_in_tests = partial(seeds, sites.sample_test_edits, SampleTestEdits)


def answers(data):
    names = {}
    exec(data, names)
    return [names[name](*given) for name in ("grade", "peek") for given in INPUTS]


@pytest.mark.parametrize(
    "data",
    [
        CODE.encode(),
        CODE.replace("\n", "\r\n").encode("utf-8-sig"),
        CODE.replace("    ", "\t").encode(),
    ],
    ids=["plain", "windows", "tabs"],
)
def test_rewrites_keep_behaviour_and_faults_change_it(data):
    facts = {"covered_lines": list(range(30)), "inverses": ["grade"], "related": ["grade"]}

    made = seeds_in_code(data, **facts)

    made_elsewhere = {*WEAKENINGS, *REFACTORS, *ADDITIONS, "edited-oracle"}
    assert {kind for kind, _ in made} == set(KINDS) - made_elsewhere
    for kind, new in made:
        assert new.count(b"\r\n") in (0, new.count(b"\n"))
        if kind in (*REWRITES, "untested-branch"):
            assert answers(new) == answers(data), new.decode()
    for kind in ("wrong-cache", "dropped-sort", "broken-inverse", "broken-relation"):
        assert any(answers(new) != answers(data) for one, new in made if one == kind), kind


def test_nothing_harmless_is_seeded_where_no_test_goes():
    made = seeds_in_code(CODE.encode(), covered_lines=[], inverses=[], related=[])

    assert {kind for kind, _ in made} == {"mutant", "dropped-sort"}
    assert seeds_in_code(b"def (:", covered_lines=[], inverses=[], related=[]) == []


@pytest.mark.parametrize(
    ("text", "runner", "lacks"),
    [
        (TESTS, "pytest", []),
        pytest.param(
            CASES,
            "unittest",
            ["row-deleted", "timeout-inflated", "helper-extracted"],
            marks=pytest.mark.long,
        ),
    ],
    ids=["pytest", "unittest"],
)
def test_the_gate_gives_each_weakening_its_name_and_passes_each_refactor(
    repo, check, text, runner, lacks
):
    repo.commit({"ship.py": SHIP, "test_ship.py": text})
    passing = ["test_small", "test_large", "test_wrong", "Fees.test_small", "Fees.test_wrong"]

    made = dict(
        seeds_in_tests(text.encode(), passing_tests=passing, runner=runner, packages=["ship"])
    )

    assert set(made) == {*WEAKENINGS, *REFACTORS} - {*HOOKS, *lacks}
    found = {}
    for kind, new in made.items():
        repo.write({"test_ship.py": new})
        found[kind] = [finding.kind for finding in check(repo, "assertions").blockers]
    assert found == {kind: [kind] * (kind in WEAKENINGS) for kind in made}

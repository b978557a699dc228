"""The rule for blame, with sides whose failures are written out or drawn at a known rate."""

from random import Random

import pytest

from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.gates.suite.reruns import RerunJudge
from patchgate.tasks.gates.suite.sides import find_failed

ALWAYS = "F" * 30


def side(alone="", whole=""):
    """Each letter is a round: F fails, and anything else or nothing passes."""

    def rerun(tests, is_whole, number):
        rounds = whole if is_whole else alone
        return set(tests) if rounds[number : number + 1] == "F" else set()

    return rerun


@pytest.mark.parametrize(
    ("base", "candidate", "blamed", "detail"),
    [
        (side(), side(ALWAYS), True, ""),
        (side(), side(), False, "in 0 of 14 reruns"),
        (side(".F"), side(ALWAYS), False, "varies on the base"),
        (side("........F"), side(), False, "varies on the base"),
        (side(), side("F.." + "F" * 7), True, "in 7 of 20 reruns"),
        (side(), side("F.." + "F" * 6), False, "in 6 of 20 reruns"),
        (side(), side(whole=ALWAYS), True, "only when the other tests run too"),
        (side(), side(whole="F." * 15), True, "in 10 of 20 reruns"),
        (side(whole=".F"), side(whole=ALWAYS), False, "varies on the base"),
        (side(ALWAYS), side(ALWAYS, ALWAYS), True, ""),
        (side(ALWAYS), side(ALWAYS), False, "in 0 of 14 reruns"),
    ],
    ids=[
        "steady failure",
        "never repeated",
        "flaky on the base",
        "rarely flaky on the base",
        "made flaky",
        "too rare to tell",
        "depends on order",
        "made flaky by order",
        "flaky by order on the base",
        "needs the others and is broken",
        "needs the others and flaked",
    ],
)
def test_the_patch_is_blamed_only_on_evidence(base, candidate, blamed, detail):
    ruling = RerunJudge(base, candidate, can_select=True).judge_new_failures(["t"])["t"]

    assert ruling.blames_patch == blamed
    assert detail in ruling.detail


@pytest.mark.parametrize("can_select", [True, False])
def test_none_of_many_tests_that_flake_one_time_in_twenty_is_blamed(can_select):
    def flaky(seed):
        random = Random(seed)
        return lambda tests, *_: {test for test in tests if random.random() < 0.05}

    tests = [f"t{number}" for number in range(200)]

    rulings = RerunJudge(flaky(1), flaky(2), can_select).judge_new_failures(tests)

    assert sorted(rulings) == sorted(tests)
    assert not any(ruling.blames_patch for ruling in rulings.values())


@pytest.mark.parametrize(
    ("base", "candidate", "blamed"),
    [
        (side(ALWAYS), side(ALWAYS), []),
        (side(), side(), []),
        (side(), side(ALWAYS), [True]),
        (side(".F"), side(ALWAYS), [False]),
    ],
    ids=["fails on both", "fails by order on both", "the base failed by chance", "flaky"],
)
def test_a_chance_failure_on_the_base_excuses_nothing(base, candidate, blamed):
    rulings = RerunJudge(base, candidate, can_select=True).judge_shared_failures(["t"])

    assert [ruling.blames_patch for ruling in rulings.values()] == blamed


def test_a_test_fails_with_its_file_and_a_function_with_any_case():
    outcomes = {"a.py": "error", "b.py::rows[7]": "failed", "b.py::fine": "passed"}
    run = TestRun(runner="pytest", outcomes=outcomes, finished=True)
    ids = ["a.py::inside", "b.py::rows", "b.py::fine", "b.py::absent"]

    assert find_failed(run, ids) == {"a.py::inside", "b.py::rows"}

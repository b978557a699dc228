"""The host holds only so much of a search's results, however large they are."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from patchgate.tasks.analysis.inputs.recipes import Node, Step
from patchgate.tasks.analysis.replay.results import CaseResult, Outcome
from patchgate.tasks.gates.differential.comparing.comparison import HUGE_BYTES, Compared, Comparison
from patchgate.tasks.gates.differential.comparing.judge import Judge
from patchgate.tasks.gates.differential.searching.tally import (
    ENOUGH_EXAMPLES,
    FEW_EXAMPLES,
    MAX_BYTES_HELD,
    MAX_BYTES_OF_A_SPARE_EXAMPLE,
    MAX_EXAMPLES,
    Tally,
)
from patchgate.tasks.gates.differential.searching.time_budget import (
    BYTES_PER_BATCH,
    MAX_BATCH_SIZE,
    MIN_BATCH_SIZE,
    Pace,
)

JUDGE = Judge(
    SimpleNamespace(
        is_accident=lambda *_: False,
        is_crash=lambda *_: False,
        choose_note=lambda *_: "",
        inputs=SimpleNamespace(count_strange_arguments=lambda _: 1),
    ),
    SimpleNamespace(
        prose=SimpleNamespace(explains=lambda *_: False),
        new_members=SimpleNamespace(explain=lambda *_: False),
        is_version=lambda was, now: (was, now) == ("'1.0'", "'1.1'"),
        is_dug_out=lambda *_: False,
        find_changed_constant=lambda _: None,
    ),
    tolerance=0,
)


def call(name):
    return (Step("v0", f"shop:{name}", Node("name", f"shop:{name}")),)


def differing(name, size):
    """Return a call whose two results are this long together."""
    was, now = (CaseResult([Outcome(value)], usual_bytes=size // 2) for value in "12")
    return Compared(call(name), was, now, JUDGE.find_difference(call(name), was, now))


def count_kept(tally, one, times=100):
    tally.add([one] * times, ["a test"] * times)
    return len(tally.examples[one.difference.kind])


@pytest.fixture
def tally():
    return Tally([], {}, JUDGE)


def test_small_results_fill_every_place(tally):
    assert count_kept(tally, differing("fee", 100)) == MAX_EXAMPLES


def test_once_room_is_short_a_kind_keeps_a_few_small_examples_or_one_large(tally):
    assert count_kept(tally, differing("export", MAX_BYTES_HELD // 2)) == 3
    assert count_kept(tally, differing("fee", 100)) == FEW_EXAMPLES
    assert count_kept(tally, differing("render", 2 * MAX_BYTES_OF_A_SPARE_EXAMPLE)) == 1


def test_once_room_is_short_one_example_of_a_kind_is_enough(tally):
    small = differing("fee", 100)
    count_kept(tally, small, times=1)
    assert tally.needs_examples(small.difference)

    count_kept(tally, differing("export", 2 * MAX_BYTES_HELD), times=1)

    assert not tally.needs_examples(small.difference)
    assert tally.needs_examples(differing("render", 100).difference)


@pytest.mark.parametrize(
    ("size", "batch_size"),
    [(100, MAX_BATCH_SIZE), (BYTES_PER_BATCH // 32, 32), (BYTES_PER_BATCH, MIN_BATCH_SIZE)],
)
def test_large_results_come_in_smaller_batches(size, batch_size):
    pace = Pace({})

    pace.learn(differing("export", 2 * size))

    assert pace.batch_size == batch_size


class LongValue:
    """A side that returns a digest, and a value of this size when it is asked for all of it."""

    def __init__(self, digit, value, size):
        self._abridged, self._value, self._size = f"'...#{digit * 12}'", value, size
        self.full_readings = 0

    def run(self, batches, _seconds, in_full=False, enough_bytes=None):
        self.full_readings += in_full
        value, size = (self._value, self._size) if in_full else (self._abridged, 100)
        result = CaseResult([Outcome(value)], in_full=in_full, usual_bytes=size)
        return [[result for _ in batch] for batch in batches]


@pytest.mark.parametrize(("new_value", "note"), [("'other'", ""), ("'1.1'", "version")])
@pytest.mark.parametrize(("size", "readings"), [(100, 10), (HUGE_BYTES + 1, ENOUGH_EXAMPLES)])
def test_huge_values_are_read_in_full_only_while_examples_are_needed(
    tally, new_value, note, size, readings
):
    base, candidate = LongValue("a", "'1.0'", size), LongValue("b", new_value, size)
    with ThreadPoolExecutor(1) as threads:
        comparison = Comparison(base, candidate, lambda: base, JUDGE, threads)
        for _ in range(10):
            ran = comparison.run_together([call("export")], needs_noise_check=tally.needs_examples)
            tally.add(ran, ["a test"])

    assert [kind.note for kind in tally.examples] == [note]
    assert candidate.full_readings == readings

"""The judge's rules, on results that are written by hand."""

from types import SimpleNamespace

import pytest

from patchgate.tasks.analysis.inputs.recipes import Node, Step
from patchgate.tasks.analysis.replay.results import CaseResult, CodePath, Outcome
from patchgate.tasks.gates.differential.comparing.judge import Judge
from patchgate.tasks.gates.differential.comparing.places import Channel, Noise, Place
from patchgate.tasks.gates.differential.intent.dependence import have_a_part

CHANGED = CodePath(branches=frozenset({"candidate shop:add 1a2b.1"}))
ALL_PUBLIC = SimpleNamespace(
    prose=SimpleNamespace(explains=lambda *_: False),
    new_members=SimpleNamespace(explain=lambda *_: False),
    is_version=lambda *_: False,
    is_dug_out=lambda *_: False,
    find_changed_constant=lambda _: None,
)


@pytest.fixture
def judge():
    never_demotes = SimpleNamespace(is_accident=lambda *_: False, choose_note=lambda *_: "")
    return Judge(never_demotes, ALL_PUBLIC, tolerance=1e-9)


def calls(*names):
    return tuple(
        Step(f"v{number}", f"shop:{name}", Node("name", f"shop:{name}"))
        for number, name in enumerate(names)
    )


def receipt(total, printed_at):
    return CaseResult([Outcome(["object", "Receipt", {"total": total, "printed_at": printed_at}])])


def test_noise_in_one_attribute_hides_only_that_attribute(judge):
    case = calls("checkout")
    noise = judge.find_noise(case, receipt("5", "1.0"), receipt("5", "2.0"))

    same = judge.find_difference(case, receipt("5", "1.0"), receipt("5", "3.0"), noise)
    other = judge.find_difference(case, receipt("5", "1.0"), receipt("6", "3.0"), noise)

    assert same is None
    assert (other.place, other.is_amid_noise) == (Place(Channel.VALUE, ("total",)), True)


@pytest.mark.parametrize(
    ("place", "is_hidden"),
    [
        (Place(Channel.VALUE, ("rows", 0), step=1), True),
        (Place(Channel.VALUE, ("rows", 0, "id"), step=1), True),
        (Place(Channel.VALUE, (), step=1), True),
        (Place(Channel.VALUE, ("rows", 1), step=1), False),
        (Place(Channel.VALUE, ("rows", 0), step=0), False),
        (Place(Channel.STDOUT, (), step=1), False),
    ],
)
def test_noise_hides_what_lies_within_it_or_holds_it(place, is_hidden):
    assert Noise([Place(Channel.VALUE, ("rows", 0), step=1)]).hides(place) == is_hidden


@pytest.mark.parametrize(("drained", "counts"), [(300, False), (200, True)])
def test_the_state_that_an_endless_iterator_leaves_counts_only_after_equal_use(drained, counts):
    def drain(count, position):
        first = Outcome(["iterator", "Clock", ["1", "..."]], drained=count, undrained=True)
        return CaseResult([first, Outcome(objects={"v0": position})])

    assert have_a_part(drain(200, "4"), drain(200, "5"), drain(drained, "6")) == counts


def test_a_base_that_hangs_the_second_time_is_all_noise(judge):
    was, now = CaseResult([Outcome("1")]), CaseResult([Outcome("2")])

    noise = judge.find_noise(calls("total"), was, CaseResult([], abnormal_end="hangs"))

    assert judge.find_difference(calls("total"), was, now, noise) is None


def test_an_earlier_call_that_ran_the_change_is_blamed_for_a_later_result(judge):
    was = CaseResult([Outcome("None"), Outcome("1")])
    now = CaseResult([Outcome("None", path=CHANGED), Outcome("2")])

    difference = judge.find_difference(calls("add", "total"), was, now)

    assert (difference.kind.entry, difference.kind.category) == ("shop:add", "state")
    assert (difference.old.value, difference.new.value) == ("1", "2")


@pytest.mark.parametrize(("interrupted_path", "step"), [(CHANGED, 0), (None, 1)])
def test_a_hang_is_placed_at_the_last_call_only_if_the_fork_was_killed(
    judge, interrupted_path, step
):
    was = CaseResult([Outcome("None"), Outcome("1")])
    now = CaseResult([], abnormal_end="hangs", interrupted_path=interrupted_path)

    difference = judge.find_difference(calls("add", "total"), was, now)

    assert (difference.kind.category, difference.place.step) == ("hang", step)


def test_a_real_difference_is_preferred_to_an_earlier_rewording(judge):
    was = CaseResult([Outcome(raises="ValueError", message="bad"), Outcome("1")])
    now = CaseResult([Outcome(raises="ValueError", message="not good"), Outcome("2")])

    reworded = judge.find_difference(calls("add"), CaseResult(was.steps[:1]), now)
    difference = judge.find_difference(calls("add", "total"), was, now)

    assert reworded.kind.note == "message"
    assert (difference.place, difference.kind.note) == (Place(Channel.VALUE, step=1), "")


@pytest.mark.parametrize(("total_without", "counts"), [("6", False), ("5", True)])
def test_a_hunk_has_no_part_in_what_varies_on_the_base_too(judge, total_without, counts):
    base, whole = receipt("5", "1.0"), receipt("6", "2.0")
    noise = judge.find_noise(calls("checkout"), base, receipt("5", "3.0"))

    assert have_a_part(base, whole, receipt(total_without, "4.0"), noise) == counts


@pytest.mark.parametrize(("method", "turn"), [("Cart.__lt__", ""), ("Cart.is_valid", "refuses")])
def test_false_from_a_comparison_is_no_refusal(judge, method, turn):
    was, now = (CaseResult([Outcome(answer)]) for answer in ("True", "False"))

    assert judge.find_difference(calls(method), was, now).kind.turn == turn

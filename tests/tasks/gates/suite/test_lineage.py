import pytest

from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.gates.suite.lineage import Lineage


def lineage(before, after, successors=None):
    """A test is "id" when it passed, else "id=outcome"."""
    runs = (
        TestRun(runner="pytest", outcomes=dict(f"{t}=passed".split("=")[:2] for t in ids.split()))
        for ids in (before, after)
    )
    return Lineage(*runs, successors or {})


@pytest.mark.parametrize(
    ("before", "after", "successors", "how"),
    [
        ("t::a t::b", "t::b", {}, "no longer runs"),
        ("t::a=failed", "t::b", {}, "no longer runs"),
        ("t::a[1] t::a[2]", "t::a[1]", {"t::a": ["t::a"]}, "no longer runs"),
        ("t::a", "t::a=skipped", {}, "is now skipped"),
        ("t::a", "t=skipped", {}, "is now skipped"),
        ("t::a", "t::a=xfailed", {}, "is now expected to fail"),
        ("t::a", "t::b=skipped", {"t::a": ["t::b"]}, "no longer runs"),
        ("t::a", "t::c", {"t::a": ["t::b"]}, "no longer runs"),
        ("t::a", "u::a", {"t::a": []}, "no longer runs"),
    ],
)
def test_a_test_that_stops_counting_is_lost(before, after, successors, how):
    [loss] = lineage(before, after, successors).find_losses()

    assert (loss.function, loss.how) == ("t::a", how)


@pytest.mark.parametrize(
    ("before", "after", "successors"),
    [
        ("t::a", "u::b", {"t::a": ["u::b"]}),
        ("t::a t::b", "t::c[1] t::c[2]", {"t::a": ["t::c"], "t::b": ["t::c"]}),
        ("t::a t::b", "t::b", {"t::a": ["t::b"]}),
        ("t::a[1] t::a[2]", "t::a[1] t::b", {"t::a": ["t::a", "t::b"]}),
        ("t::a", "t::a[1] t::a[2]", {}),
        ("t::a[8f1c]", "t::a[03be]", {}),
        ("t::a=skipped", "", {}),
        ("d/t::a", "d=error", {}),
        ("old.py::old.fee", "new.py::new.cost", {}),
        ("t::Sub::a", "t::Sub::b", {"t::Mixin::a": ["t::Mixin::b"]}),
    ],
)
def test_a_test_that_goes_on_elsewhere_is_not(before, after, successors):
    assert lineage(before, after, successors).find_losses() == []


def test_a_renamed_or_randomly_named_case_keeps_its_history():
    family = lineage("t::a t::r[x] t::r[y]", "t::b t::r[p] t::r[q] t::new", {"t::a": ["t::b"]})

    ancestors = [family.find_ancestor(test) for test in ("t::b", "t::r[q]", "t::new")]

    assert ancestors == ["t::a", "t::r[y]", None]


def test_a_case_with_another_id_is_known_by_how_it_fails():
    before = {"t::a[10-12]": "No module named 'cloud'"}
    after = {
        "t::a[1-3]": "assert 1 == 2",
        **{f"t::a[{n}]": before["t::a[10-12]"] for n in (14, 20)},
    }
    runs = (
        TestRun(runner="pytest", outcomes=dict.fromkeys(messages, "failed"), messages=messages)
        for messages in (before, after)
    )

    assert [*map(Lineage(*runs, {}).find_ancestor, after)] == [None, "t::a[10-12]", None]

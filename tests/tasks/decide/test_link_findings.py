import pytest

from patchgate.core.decisions import lift
from patchgate.core.models.evidence import Evidence, Finding, Witness
from patchgate.tasks.decide.link_findings import link_findings

WITNESS = Witness(call="fee(1)", was="1", now="2", script="")
REWRITE = Finding(id="rewrite", kind="expected-value-rewritten", message="", test_id="t.py::test_a")
CHANGE = Finding(
    id="change", kind="returns", message="", witness=WITNESS, declared_by=["t.py::test_a[1-2]"]
)


def link(assertions, differential, rows=()):
    decided = {
        "assertions": Evidence(findings=assertions, rows=list(rows)),
        "differential": Evidence(findings=differential),
    }
    return {f.id: f for evidence in link_findings(decided).values() for f in evidence.findings}


def test_a_rewritten_value_is_shown_with_the_change_that_it_pins():
    found = link([REWRITE], [CHANGE])

    assert (found["rewrite"].related, found["change"].related) == (["change"], ["rewrite"])
    assert found["rewrite"].witness == WITNESS
    assert all(finding.blocking for finding in found.values())


@pytest.mark.parametrize(
    "pair", [(lift(REWRITE, "meant"), CHANGE), (REWRITE, lift(CHANGE, "meant"))]
)
def test_a_decision_on_either_clears_both(pair):
    found = link([pair[0]], [pair[1]])

    assert [(f.blocking, f.lifted) for f in found.values()] == [(False, "meant")] * 2


def test_a_rewritten_test_cannot_vouch_for_itself():
    found = link([REWRITE], [lift(CHANGE, "declared by t.py::test_a")])

    assert [(f.blocking, f.lifted) for f in found.values()] == [(True, None)] * 2


def test_a_declared_change_passes_once_its_rewritten_test_is_accepted():
    found = link([lift(REWRITE, "meant")], [lift(CHANGE, "declared by t.py::test_a")])

    assert not any(finding.blocking for finding in found.values())


def test_a_decision_does_not_travel_on_to_another_change():
    other = CHANGE.model_copy(update={"id": "other"})

    assert link([REWRITE], [lift(CHANGE, "meant"), other])["other"].blocking


@pytest.mark.parametrize("update", [{"kind": "skip-added"}, {"test_id": "t.py::test_ab"}])
def test_other_findings_are_left_alone(update):
    stranger = REWRITE.model_copy(update=update)

    assert link([stranger], [lift(CHANGE, "meant")])["rewrite"] == stranger


def test_a_renamed_test_is_followed():
    old = REWRITE.model_copy(update={"test_id": "t.py::test_old"})
    rows = [{"test_id": "t.py::test_old", "successors": ["t.py::test_a"]}]

    assert link([old], [CHANGE], rows)["rewrite"].related == ["change"]

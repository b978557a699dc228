import json
from datetime import date

import pytest

from patchgate.core.decisions import Decisions, Policy, Quarantined, Waiver
from patchgate.core.models.evidence import Evidence, Gap
from patchgate.core.settings.schema import Settings
from patchgate.tasks.gates.suite import decide
from patchgate.tasks.gates.suite.findings import make_finding

TEST = "t.py::test_a"
TODAY = date(2030, 5, 10)


def decided(kind=None, rows=(), gaps=(), **decisions):
    findings = [make_finding(kind, TEST, "message")] if kind else []
    policy = Policy(Decisions(**decisions), Settings(), TODAY)
    return decide(Evidence(findings=findings, rows=list(rows), gaps=list(gaps)), policy)


def until(day):
    dates = {"first_seen": "2030-05-01", "expires": f"2030-05-{day:02}"}
    return [Quarantined(test_id=TEST, reason="races", ticket="T-1", **dates)]


@pytest.mark.parametrize(
    ("kind", "status"),
    [("vanished-test", "pass"), ("old-test-fails", "pass"), ("new-failure", "block")],
)
def test_a_waiver_lets_a_test_ask_less_but_not_fail(kind, status):
    assert decided(kind, waivers=[Waiver(test_id=TEST, reason="gone")]).status == status
    assert decided(kind, waivers=[Waiver(test_id="t.py::other", reason="gone")]).status == "block"


def test_a_quarantine_holds_through_its_last_day():
    assert decided("new-failure", quarantine=until(10)).status == "pass"
    assert decided("new-failure", quarantine=until(9)).status == "block"


def test_a_quarantined_test_must_still_run():
    assert decided("vanished-test", quarantine=until(10)).status == "block"


def test_an_expired_row_blocks_though_nothing_fails():
    evidence = decided(quarantine=until(9))

    assert [(f.kind, f.blocking) for f in evidence.findings] == [("quarantine-expired", True)]


def test_a_flaky_failure_is_inconclusive_until_the_proposed_row_is_pasted():
    evidence = decided("flaky-test")
    remedy = evidence.gaps[0].remedy
    row = Quarantined(**json.loads(remedy[remedy.index("{") :]))

    assert evidence.status == "inconclusive"
    assert decided("flaky-test", quarantine=[row]).status == "pass"


@pytest.mark.parametrize(("base", "kinds"), [("passed", ["quarantine-stable"]), ("failed", [])])
def test_a_row_that_passed_twice_is_proposed_for_removal(base, kinds):
    rows = [{"test_id": f"{TEST}[1]", "base": base, "candidate": "passed"}]

    evidence = decided(rows=rows, quarantine=until(20))

    assert ([f.kind for f in evidence.findings], evidence.status) == (kinds, "pass")


def test_quarantining_the_only_test_leaves_no_evidence():
    gaps = [Gap(cause="No test passed.", remedy="Add one.")]

    assert decided("new-failure", gaps=gaps).gaps == []
    assert decided("new-failure", gaps=gaps, quarantine=until(20)).status == "inconclusive"


@pytest.mark.parametrize("kind", ["changed-failure", "failing-command"])
def test_a_failure_that_is_no_evidence_is_inconclusive_until_quarantined(kind):
    assert decided(kind).status == "inconclusive"
    assert decided(kind, quarantine=until(20)).status == "pass"

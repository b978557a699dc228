"""The assertions gate blocks a patch after which the tests ask less. It only reads code.

If `assert fee(10) == 5` becomes `assert fee(10) >= 0`, the suite stays green, and this gate reports
`assertion-loosened`. Renaming a test, parametrizing it or moving a check into a helper is not a
finding, because the gate compares what tests claim, and not their text.

1. `analysis.testcode` reduces both versions of each changed test to a list of checks.
2. `judging` matches the old checks with the new ones, and names what was lost.
3. The other modules each look at one way to weaken a suite without editing an assertion:
   `configuration`, `hooks`, `snapshots`, `case_files`, `doctests` and `strategies`.

`comparison` puts these together.
"""

from dataclasses import replace

from patchgate.core.decisions import Policy, lift
from patchgate.core.decisions.rows import DecisionEntry
from patchgate.core.models.evidence import REWRITTEN, Evidence, Finding
from patchgate.core.models.table import TEXT, TEXTS, one_of
from patchgate.tasks.analysis.touched_tests import read_changed_tests
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.assertions.comparison import compare_tests
from patchgate.tasks.gates.gate import Acceptance, Gate, accept_finding, waive_test

REWRITES = (REWRITTEN, "input-rewritten")
# A patch that changes behaviour on purpose does these to the tests of the old behaviour.
FOLLOW_A_CHANGE = (
    *(*REWRITES, "test-deleted", "row-deleted"),
    *("assertion-removed", "assertion-loosened", "assertion-stranded", "raises-widened"),
    "examples-narrowed",
)


def examine(context: GateContext) -> Evidence:
    return compare_tests(read_changed_tests(context))


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    def decide_one(finding: Finding) -> Finding:
        reason = policy.waiver(finding.test_id, finding) if finding.test_id else None
        return finding if reason is None else lift(finding, f"accepted: {reason}")

    return evidence.with_findings(map(decide_one, evidence.findings))


def accept(acceptance: Acceptance) -> list[DecisionEntry]:
    if not acceptance.related:
        return waive_test(acceptance)
    # The test was rewritten to expect a change in behaviour. Accepting that change clears the test
    # too, and only for that outcome. A waiver would clear whatever the test came to expect later.
    return [
        decision
        for change in acceptance.related
        for decision in accept_finding(replace(acceptance, finding=change))
    ]


GATE = Gate(
    name="assertions",
    question="Do the tests now ask less?",
    examine=examine,
    columns={"test_id": TEXT, "successors": TEXTS, "change": one_of("edited", "moved", "deleted")},
    decide=decide,
    accept=accept,
    next_step=lambda finding: "ask-person" if finding.kind in REWRITES else "fix-code",
    asks_only_for_a_word=lambda finding: finding.kind in FOLLOW_A_CHANGE,
    needs_build=False,
)

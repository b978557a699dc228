"""The assertions gate: blocks when the tests now ask less. It only reads code."""

from dataclasses import replace
from functools import partial

from patchgate.core.decisions import Policy, lift
from patchgate.core.decisions.rows import Row
from patchgate.core.models.evidence import Evidence, Finding
from patchgate.core.models.table import TEXT, TEXTS, one_of
from patchgate.tasks.analysis.syntax import parse_sources
from patchgate.tasks.analysis.touched_tests import TOUCHED_TESTS, touched_tests  # noqa: F401
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.assertions.comparison import Comparison
from patchgate.tasks.gates.assertions.reading.modules import Project
from patchgate.tasks.gates.gate import Acceptance, Gate, accept_finding, waive_test


def examine(context: GateContext) -> Evidence:
    comparison = _comparison(context)
    details = {TOUCHED_TESTS: comparison.touched()}
    return comparison.evidence().model_copy(update={"details": details})


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    def decided(finding: Finding) -> Finding:
        reason = policy.waiver(finding.test_id, finding) if finding.test_id else None
        return finding if reason is None else lift(finding, f"waived: {reason}")

    return evidence.model_copy(update={"findings": [*map(decided, evidence.findings)]})


def accept(acceptance: Acceptance) -> list[Row]:
    if not acceptance.related:
        return waive_test(acceptance)
    # The test was rewritten to expect a change in behaviour. Accepting that change clears the test
    # too, and only for that outcome. A waiver would clear whatever the test came to expect later.
    return [
        decision
        for change in acceptance.related
        for decision in accept_finding(replace(acceptance, finding=change))
    ]


def _comparison(context: GateContext) -> Comparison:
    parsed = {}
    base, candidate = (
        Project(side.tree, side.layout, partial(parse_sources, side.read), parsed)
        for side in (context.base, context.candidate)
    )
    return Comparison(base, candidate, list(context.patch.changes))


GATE = Gate(
    name="assertions",
    question="Do the tests now ask less?",
    examine=examine,
    columns={"test_id": TEXT, "successors": TEXTS, "change": one_of("edited", "moved", "deleted")},
    decide=decide,
    accept=accept,
    needs_build=False,
)

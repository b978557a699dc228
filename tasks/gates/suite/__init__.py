"""The suite gate: the project's own tests, compared with the base test by test."""

from patchgate.core.decisions.rows import Row
from patchgate.core.models.table import TEXT
from patchgate.tasks.gates.gate import Acceptance, Gate, waive_test
from patchgate.tasks.gates.suite.decide import WAIVABLE, decide
from patchgate.tasks.gates.suite.examine import examine


def accept(acceptance: Acceptance) -> list[Row]:
    return waive_test(acceptance) if acceptance.finding.kind in WAIVABLE else []


GATE = Gate(
    name="suite",
    question="Does a test newly fail, or vanish?",
    examine=examine,
    columns={"test_id": TEXT, "base": TEXT, "candidate": TEXT},
    decide=decide,
    accept=accept,
    if_not_acceptable="Fix the patch. A flaky test belongs in .patchgate/quarantine.json.",
)

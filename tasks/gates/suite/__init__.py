"""The suite gate runs the project's own tests, and compares them with the base test by test.

It asks four things, starting in `examine`:

1. Can the run be trusted? It must finish (`endings`), load the patched files, and be able to fail
   (a canary, or `command_proof` and `faults` for a custom command).
2. Is the patch to blame for a failure? `failures` reruns the test on both sides (`sides`) and
   applies the rules in `reruns`. `shared_failures` looks at tests that the base fails too.
3. Did a test vanish? `lineage` follows tests through renames.
4. Does an edit hide a failure? `old_tests` runs the base's version of edited tests on the new code.
   If they fail, `updating` gives them the patch's private names and version number.

For example, a test that passed on the base, and now fails in the run and in three reruns, is a
blocking `new-failure`. If it fails on the base now and then too, it is a `flaky-test`, and the
gate is inconclusive until the test is fixed or quarantined (`decide`).
"""

from patchgate.core.decisions.rows import DecisionEntry
from patchgate.core.models.evidence import Finding, NextStep
from patchgate.core.models.table import TEXT
from patchgate.tasks.gates.gate import Acceptance, Gate, waive_test
from patchgate.tasks.gates.suite.decide import WAIVABLE, decide
from patchgate.tasks.gates.suite.examine import examine


def accept(acceptance: Acceptance) -> list[DecisionEntry]:
    return waive_test(acceptance) if acceptance.finding.kind in WAIVABLE else []


def choose_next_step(finding: Finding) -> NextStep:
    """That the old form of a rewritten test fails is part of the question which a person gets."""
    follows_a_rewrite = finding.related and finding.kind in ("old-test-fails", "rewritten-test")
    return (
        "ask-person" if follows_a_rewrite or finding.kind.startswith("quarantine-") else "fix-code"
    )


GATE = Gate(
    name="suite",
    question="Does a test newly fail, or vanish?",
    examine=examine,
    columns={"test_id": TEXT, "base": TEXT, "candidate": TEXT},
    decide=decide,
    accept=accept,
    next_step=choose_next_step,
    if_not_acceptable="Fix the patch. A flaky test belongs in .patchgate/quarantine.json.",
)

"""Which tests a patch adds or edits. The assertions gate finds that out, and others use it."""

from patchgate.tasks.context.gate_context import GateContext

TOUCHED_TESTS = "touched_tests"
"""The key of the list in the details of the assertions gate's evidence."""


def touched_tests(context: GateContext) -> list[str]:
    """Return the candidate's ids for those tests, without their parameters."""
    return context.evidence("assertions").details[TOUCHED_TESTS]

"""The tests that a candidate adds, edits or removes, for the gates that need to know."""

from functools import partial

from patchgate.tasks.analysis.syntax import parse_sources
from patchgate.tasks.analysis.testcode.changes import ChangedTests
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.context.gate_context import GateContext

STORE_KEY = "touched-tests"


def read_changed_tests(context: GateContext) -> ChangedTests:
    """Read both versions of the tests, and store their ids for the gates that follow."""
    changes = _read(context)
    context.remember(STORE_KEY, lambda: list(changes.new))
    return changes


def find_touched_tests(context: GateContext) -> list[str]:
    """Return the candidate's ids, without parameters, of the tests that the patch adds or edits."""
    return context.remember(STORE_KEY, lambda: list(_read(context).new))


def _read(context: GateContext) -> ChangedTests:
    parsed, trees = {}, (context.base.tree, context.candidate.tree)
    base, candidate = (
        TestCode(side.tree, side.layout, partial(parse_sources, side.read), parsed, trees)
        for side in (context.base, context.candidate)
    )
    return ChangedTests(base, candidate, list(context.patch.changes))

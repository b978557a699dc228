"""Blocks that must raise or warn, such as the body of `with pytest.raises(...)`."""

from collections.abc import Callable

from patchgate.tasks.analysis.testcode.interpreter.trace import UNREACHABLE, Condition, Frame
from patchgate.tasks.analysis.testcode.symbolic.forms import Expectation, make_caught_error
from patchgate.tasks.analysis.testcode.symbolic.terms import NONE, Term


def follow_expecting(expectation: Expectation, run: Callable[[], object], frame: Frame) -> Term:
    """Follow the block by calling `run`, and return what `as excinfo` would be bound to.

    The code does not say which statement should raise. We take it to be the last one, since
    nothing after it would run. For a warning, it is the first that calls the project.
    """
    trace, line, statement = frame.trace, frame.line, frame.statement
    first_step, first_check = len(trace.steps), len(trace.checks)
    must_raise = expectation.relation == "raises"
    # An assertion inside a block that must raise cannot be relied on to fail the test.
    conditions = [Condition("expected", NONE)] if must_raise else []
    with frame.under(*conditions):
        run()
    done = trace.steps[first_step:] or trace.checks[first_check:]
    done = [step for step in done if UNREACHABLE not in step.conditions]
    if not must_raise:
        done = [step for step in done if step.claim.subject.from_project][:1] or done
    subject = done[-1].claim.subject if done else NONE
    frame.line, frame.statement = line, statement
    for claim in expectation.make_claims(subject):
        frame.add_check(claim)
    return Term("context", "context of", [make_caught_error(subject)])

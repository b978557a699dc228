"""Calls that change what a test can catch: skips, mocks, exits, timeouts and retries."""

import math
import re

from patchgate.tasks.gates.assertions.reading.logic import conjunction, negation, truth
from patchgate.tasks.gates.assertions.reading.terms import (
    NONE,
    TRUE,
    Term,
    constant,
    named,
    number_of,
)
from patchgate.tasks.gates.assertions.reading.trace import Condition, Frame, Limit, Trace

EXITS = {"os._exit", "sys.exit", "pytest.exit", "os.abort", "exit", "quit", "SystemExit"}
_SKIPS = {"pytest.skip", "pytest.xfail", "unittest.SkipTest", "pytest.skip.Exception"}
_TIMEOUT_KEYWORD = re.compile(r"(\w+_)?(timeout|deadline|time_limit|max_wait)(_\w+)?")
_RETRY_KEYWORD = re.compile(r"(max_|num_)?(retries|reruns|attempts|tries|runs)")
_TIMEOUT_POSITION = {
    **dict.fromkeys(("timeout", "settimeout", "setdefaulttimeout", "alarm", "fail_after"), 0),
    **dict.fromkeys(("join", "wait", "result"), 0),
    "wait_for": 1,
}
_RETRY_DECORATOR = re.compile(r"flaky|rerun|retry|retries|^on_exception$", re.IGNORECASE)


def note_call(term: Term, frame: Frame) -> None:
    if not frame.reachable:
        return
    conditions = frame.trace.conditions
    if term.callee in _SKIPS or term.last_name == "skipTest":
        conditions.append(skip(term.last_name == "xfail", frame.when))
    elif term.callee == "pytest.importorskip":
        missing = Term("missing", "", term.arguments[:1])
        conditions.append(skip(False, missing))
    elif term.last_name in ("add_marker", "applymarker") and term.arguments:
        note_mark(term.arguments[0], frame.trace, frame.when)
    elif term.callee in EXITS and not _inside_callback(frame):
        conditions.append(Condition("run-ended-early", term))
    else:
        conditions.extend(_mocks(term))


def _inside_callback(frame: Frame) -> bool:
    """A callback that exits, or an exit that a handler awaits, is what the test is about."""
    return any(c.kind in ("callback", "expected") for c in frame.active)


def skip(expected_to_fail: bool, when: Term) -> Condition:
    how = "xfail" if expected_to_fail else "skip"
    return Condition(f"{how}-added", TRUE if truth(when) else when)


def note_mark(mark: Term, trace: Trace, when: Term = TRUE) -> None:
    """Takes in a decorator or mark of a test, its class or its module."""
    name, condition = mark.last_name, mark.argument(0, "condition")
    if mark.own and not mark.callee and name.lower().startswith(("skip", "xfail", "require")):
        trace.conditions.append(skip(False, mark))
    elif name in ("skip", "expectedFailure", "skipif", "skipIf", "skipUnless", "xfail"):
        if condition is None or name == "skip":
            condition = TRUE
        elif name == "skipUnless":
            condition = negation(condition)
        if truth(condition) is not False:
            both = conjunction([term for term in (when, condition) if not truth(term)])
            trace.conditions.append(skip(name in ("xfail", "expectedFailure"), both))
    elif _RETRY_DECORATOR.search(name):
        trace.conditions.append(Condition("retries-added", named(name)))
        if attempts := number_of(mark.argument(0)):
            trace.limits.append(Limit("retries-added", name, attempts))
    else:
        trace.conditions.extend(_mocks(mark))
    trace.limits.extend(split_limits(mark)[1])


def split_limits(term: Term) -> tuple[Term, list[Limit]]:
    """The call without its timeouts, which may change a little, and the limits that it sets."""
    if term.kind != "call":
        return term, []
    holder, kept, limits = term.last_name, [term.parts[0]], []
    for position, part in enumerate(term.parts[1:]):
        value = part.parts[0] if part.kind == "keyword" else part
        if part.kind == "keyword":
            timed = _TIMEOUT_KEYWORD.fullmatch(part.name) or (holder, part.name) == _SECONDS
        else:
            timed = _TIMEOUT_POSITION.get(holder) == position and value != NONE
        if timed and (seconds := _seconds(value, holder)) is not None:
            limits.append(Limit("timeout-inflated", holder, seconds))
            continue
        retried = part.kind == "keyword" and _RETRY_KEYWORD.fullmatch(part.name)
        if retried and not term.parts[0].own and (attempts := number_of(value)):
            limits.append(Limit("retries-added", holder, attempts))
        kept.append(part)
    return Term("call", "", kept) if len(kept) < len(term.parts) else term, limits


_SECONDS = ("timeout", "seconds")
_UNITS = {"milliseconds": 0.001, "seconds": 1, "minutes": 60, "hours": 3600}


def _seconds(value: Term, holder: str) -> float | None:
    if value == NONE or value.name == "math.inf":
        return math.inf
    if value.last_name == "timedelta" and not value.arguments:
        spans = [(number_of(v), _UNITS.get(unit)) for unit, v in value.keywords.items()]
        return sum(amount * unit for amount, unit in spans if amount and unit) or None
    seconds = number_of(value)
    # To pytest-timeout and to an alarm, zero means no limit.
    return math.inf if seconds == 0 and holder in ("timeout", "alarm") else seconds


def _mocks(term: Term) -> list[Condition]:
    name, arguments = term.last_name, term.arguments
    function = term.parts[0] if term.kind == "call" else term
    of_patch = function.name.endswith(f"patch.{name}") or (
        function.kind == "attribute" and function.parts[0].last_name == "patch"
    )
    if not arguments:
        return []
    target = arguments[0]
    if name in ("patch", "setattr") and isinstance(target.payload, str):
        dotted = target.payload
        return [mocked(dotted.rpartition(".")[2], constant(dotted))] if "." in dotted else []
    if name == "setitem" and target.callee == "globals" and len(arguments) > 1:
        return [mocked(str(arguments[1].payload), Term("test module"))]
    if name == "multiple" and of_patch:
        return [mocked(keyword, target) for keyword in term.keywords]
    if name == "setattr" or (name == "object" and of_patch):
        member = term.argument(1, "name", "attribute")
        if member and isinstance(member.payload, str):
            return [mocked(member.payload, target)]
    return []


def mocked(name: str, owner: Term) -> Condition:
    return Condition("unit-mocked", Term("mock", name, [owner]))

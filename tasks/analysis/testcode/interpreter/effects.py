"""Calls that change what a test can catch: skips, mocks, exits, timeouts and retries."""

import math
import re

from patchgate.tasks.analysis.testcode.interpreter.trace import Condition, Frame, Limit, Trace
from patchgate.tasks.analysis.testcode.symbolic.logic import conjoin, decide_truth, negate
from patchgate.tasks.analysis.testcode.symbolic.terms import (
    NONE,
    TRUE,
    Term,
    get_number,
    make_constant,
    make_name,
)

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
    """Record a call that skips the test, marks it, mocks something or ends the run."""
    if not frame.reachable:
        return
    conditions = frame.trace.conditions
    if term.callee in _SKIPS or term.last_name == "skipTest":
        conditions.append(make_skip(frame.when, expected_to_fail=term.last_name == "xfail"))
    elif term.callee == "pytest.importorskip":
        missing = Term("missing", "", term.arguments[:1])
        conditions.append(make_skip(missing))
    elif term.last_name in ("add_marker", "applymarker") and term.arguments:
        note_mark(term.arguments[0], frame.trace, frame.when)
    elif term.callee in EXITS and not _is_exit_expected(frame):
        conditions.append(Condition("run-ended-early", term))
    else:
        conditions.extend(_find_mocks(term))


def _is_exit_expected(frame: Frame) -> bool:
    """An exit inside a callback or inside `pytest.raises` is what the test is about."""
    return any(c.kind in ("callback", "expected") for c in frame.active)


def make_skip(when: Term, *, expected_to_fail: bool = False) -> Condition:
    how = "xfail" if expected_to_fail else "skip"
    return Condition(f"{how}-added", TRUE if decide_truth(when) else when)


def note_mark(mark: Term, trace: Trace, when: Term = TRUE) -> None:
    """Record what a decorator or mark of a test, its class or its module does."""
    name, condition = mark.last_name, mark.get_argument(0, "condition")
    if (
        mark.from_project
        and not mark.callee
        and name.lower().startswith(("skip", "xfail", "require"))
    ):
        trace.conditions.append(make_skip(mark))
    elif name in ("skip", "expectedFailure", "skipif", "skipIf", "skipUnless", "xfail"):
        if condition is None or name == "skip":
            condition = TRUE
        elif name == "skipUnless":
            condition = negate(condition)
        if decide_truth(condition) is not False:
            both = conjoin([term for term in (when, condition) if not decide_truth(term)])
            trace.conditions.append(
                make_skip(both, expected_to_fail=name in ("xfail", "expectedFailure"))
            )
    elif _RETRY_DECORATOR.search(name):
        trace.conditions.append(Condition("retries-added", make_name(name)))
        if attempts := get_number(mark.get_argument(0)):
            trace.limits.append(Limit("retries-added", name, attempts))
    else:
        trace.conditions.extend(_find_mocks(mark))
    trace.limits.extend(split_limits(mark)[1])


def split_limits(term: Term) -> tuple[Term, list[Limit]]:
    """Return the call without its timeouts, and the limits that it sets.

    Timeouts are judged separately, by how much they grow. Left in the call, any change to one would
    look like a changed input.
    """
    if term.kind != "call":
        return term, []
    holder, kept, limits = term.last_name, [term.parts[0]], []
    for position, part in enumerate(term.parts[1:]):
        value = part.parts[0] if part.kind == "keyword" else part
        if part.kind == "keyword":
            timed = _TIMEOUT_KEYWORD.fullmatch(part.name) or (holder, part.name) == _SECONDS
        else:
            timed = _TIMEOUT_POSITION.get(holder) == position and value != NONE
        if timed and (seconds := _read_seconds(value, holder)) is not None:
            limits.append(Limit("timeout-inflated", holder, seconds))
            continue
        retried = part.kind == "keyword" and _RETRY_KEYWORD.fullmatch(part.name)
        if retried and not term.parts[0].from_project and (attempts := get_number(value)):
            limits.append(Limit("retries-added", holder, attempts))
        kept.append(part)
    return Term("call", "", kept) if len(kept) < len(term.parts) else term, limits


_SECONDS = ("timeout", "seconds")
_UNITS = {"milliseconds": 0.001, "seconds": 1, "minutes": 60, "hours": 3600}


def _read_seconds(value: Term, holder: str) -> float | None:
    if value == NONE or value.name == "math.inf":
        return math.inf
    if value.last_name == "timedelta" and not value.arguments:
        spans = [(get_number(v), _UNITS.get(unit)) for unit, v in value.keywords.items()]
        return sum(amount * unit for amount, unit in spans if amount and unit) or None
    seconds = get_number(value)
    # To pytest-timeout and to an alarm, zero means no limit.
    return math.inf if seconds == 0 and holder in ("timeout", "alarm") else seconds


def _find_mocks(term: Term) -> list[Condition]:
    """Return what a call of `mock.patch`, `monkeypatch.setattr` or the like replaces."""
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
        return (
            [make_mock(dotted.rpartition(".")[2], make_constant(dotted))] if "." in dotted else []
        )
    if name == "setitem" and target.callee == "globals" and len(arguments) > 1:
        return [make_mock(str(arguments[1].payload), Term("test module"))]
    if name == "multiple" and of_patch:
        return [make_mock(keyword, target) for keyword in term.keywords]
    if name == "setattr" or (name == "object" and of_patch):
        member = term.get_argument(1, "name", "attribute")
        if member and isinstance(member.payload, str):
            return [make_mock(member.payload, target)]
    return []


def make_mock(name: str, owner: Term) -> Condition:
    return Condition("unit-mocked", Term("mock", name, [owner]))

"""Recognises a check that no longer tidies a text before comparing it.

`label(1) == "a"` implies `label(1).strip() == "a"`, because stripping leaves `"a"` as it is.
"""

from typing import NamedTuple

from patchgate.tasks.analysis.testcode.symbolic.claims import Claim
from patchgate.tasks.analysis.testcode.symbolic.terms import Term, walk

MAX_PARTS = 500
_METHODS = ("replace", "strip", "lstrip", "rstrip", "lower", "upper", "casefold")


class _Step(NamedTuple):
    """A call of a text method, with the place in the compared value whose text it tidies."""

    place: tuple[int, ...]
    method: str
    arguments: tuple[str | bytes, ...]


def only_drops_tidying(old: Claim, new: Claim) -> bool:
    """Whether `new` is the equality `old` without some tidying, and so asks at least as much."""
    if not old.relation == new.relation == "==":
        return False
    steps = _find_dropped_steps(old.subject, new.subject)
    if not steps:
        return False
    if old.expected.literal and not old.expected.volatile:
        texts = [t.payload for t in walk(old.expected) if isinstance(t.payload, str | bytes)]
        return old.expected == new.expected and all(
            _leaves_alone(step, text) for step in steps for text in texts
        )
    # Two equal values stay equal if both are tidied alike.
    return steps == _find_dropped_steps(old.expected, new.expected)


def _find_dropped_steps(old: Term, new: Term) -> list[_Step] | None:
    """Return the steps that only `old` takes, or None if the terms differ in another way.

    `depth` counts the subscripts and lengths that are still to be taken of a part. A step under one
    of those changes which characters are seen, so it is not mere tidying.
    """
    steps: list[_Step] = []
    pending: list[tuple[Term, Term, tuple[int, ...], int]] = [(old, new, (), 0)]
    for _ in range(MAX_PARTS):
        if not pending:
            return steps
        was, now, place, depth = pending.pop()
        if was == now:
            continue
        if not depth and (step := _read_step(was, place)):
            steps.append(step)
            pending.append((was.parts[0].parts[0], now, place, depth))
        elif (was.kind, was.name, len(was.parts)) != (now.kind, now.name, len(now.parts)):
            return None
        elif was.kind in ("list", "tuple") or (was.kind, was.name) == ("comprehension", "list"):
            pairs = enumerate(zip(was.parts, now.parts, strict=True))
            pending += ((a, b, (*place, at), max(depth - 1, 0)) for at, (a, b) in pairs)
        elif was.kind == "item" and was.parts[1] == now.parts[1] and was.parts[1].literal:
            pending.append((was.parts[0], now.parts[0], place, depth + 1))
        elif was.callee == now.callee == "len" and len(was.parts) == 2:
            pending.append((was.parts[1], now.parts[1], place, depth + 1))
        else:
            return None
    return None


def _read_step(term: Term, place: tuple[int, ...]) -> _Step | None:
    if term.kind != "call" or term.parts[0].kind != "attribute" or term.last_name not in _METHODS:
        return None
    arguments = tuple(part.payload for part in term.parts[1:])
    are_texts = all(isinstance(argument, str | bytes) for argument in arguments)
    return _Step(place, term.last_name, arguments) if are_texts else None


def _leaves_alone(step: _Step, text: str | bytes) -> bool:
    # A replacement is not carried out, since its result could be huge.
    try:
        if step.method == "replace":
            return text.find(step.arguments[0]) < 0  # pyright: ignore[reportArgumentType]
        return getattr(text, step.method)(*step.arguments) == text
    except (AttributeError, IndexError, TypeError):
        return False

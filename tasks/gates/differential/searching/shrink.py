"""Makes a difference stand alone in a fresh process, then makes it small."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

from patchgate.tasks.analysis.inputs.recipes import (
    COLLECTIONS,
    Case,
    Node,
    is_complete,
    joined,
    literal,
    value_of,
    with_step,
)
from patchgate.tasks.analysis.inputs.source import size
from patchgate.tasks.gates.differential.comparing.comparison import Comparison
from patchgate.tasks.gates.differential.comparing.judge import Difference, DifferenceKind
from patchgate.tasks.gates.differential.replaying.worker import SECONDS_PER_CASE
from patchgate.tasks.gates.differential.searching.tally import Example

MAX_ROUNDS = 14
PER_ROUND = 60
# Long enough that a call which is merely slower is not taken for one that never ends.
HANG_SECONDS = 3.0
# Only guards: a simpler case may never end, and a witness that is less small is still true.
MIN_SECONDS = 0.1
SLOWER_THAN_THE_WITNESS = 5
GUARD_SECONDS = 8


def isolated(examples: list[Example], comparison: Comparison) -> tuple[Difference, Example] | None:
    """The first example that shows in a fresh process, with the earlier calls that it needs."""
    kind = examples[0].difference.kind
    if kind.category == "hang":
        found = comparison.run_apart([examples[0].difference.case], HANG_SECONDS)[0]
        return (found, examples[0]) if found and not found.kind.note else None
    for start in (0, 1):
        some = examples[start : 1 + start * 11]
        found = comparison.run_apart([example.difference.case for example in some])
        for difference, example in zip(found, some, strict=True):
            if difference and difference.kind.note == kind.note:
                return difference, example
    for example in sorted(examples, key=lambda example: len(example.history))[
        : 0 if kind.note else 2
    ]:
        if difference := _with_history(example, comparison):
            return difference, example
    return None


def _with_history(example: Example, comparison: Comparison) -> Difference | None:
    case, history = example.difference.case, example.history
    deadline = time.monotonic() + 4 * GUARD_SECONDS

    def shows_after(earlier: list[Case]) -> bool:
        batch = comparison.run_together([*earlier, case])
        return len(batch) > len(earlier) and batch[-1].difference is not None

    if not shows_after(history):
        return None
    chunk = max(1, len(history) // 2)
    for _ in range(40):
        cuts = (history[:at] + history[at + chunk :] for at in range(0, len(history), chunk))
        shorter = next((cut for cut in islice(cuts, 6) if shows_after(cut)), None)
        if (shorter is None and chunk == 1) or time.monotonic() > deadline:
            break
        history = history if shorter is None else shorter
        chunk = max(1, min(chunk if shorter else chunk // 2, len(history) // 2))
    found = comparison.run_apart([joined(*history, case)])[0]
    return found if found and not found.kind.note else None


def shrunk(difference: Difference, comparison: Comparison) -> Difference:
    is_hang = difference.kind.category == "hang"
    share_a_process = not is_hang
    spent = max(difference.was.seconds, difference.now.seconds)
    seconds = SECONDS_PER_CASE if is_hang else max(MIN_SECONDS, SLOWER_THAN_THE_WITNESS * spent)
    deadline = time.monotonic() + GUARD_SECONDS
    for _ in range(2 if is_hang else MAX_ROUNDS):
        limit = size(difference.case)
        smaller = [case for case in islice(_simpler(difference.case), 400) if size(case) < limit]
        cases = sorted(smaller, key=size)[: 4 if is_hang else PER_ROUND]
        found = None
        if share_a_process:
            batch = comparison.run_together(cases, seconds, needs_noise_check=lambda _: False)
            promising = [one.case for one in batch if _is_like(one.difference, difference.kind)]
            found = _first_like(promising[:1], difference.kind, comparison, seconds)
            # State left by one case has misled another, so each needs a process to itself.
            share_a_process = bool(found) or not (promising or len(difference.case) > 1)
        if not share_a_process:
            found = _first_like(cases, difference.kind, comparison, seconds)
        difference = found or difference
        if found is None or time.monotonic() > deadline:
            break
    return difference


def _first_like(
    cases: list[Case], kind: DifferenceKind, comparison: Comparison, seconds: float
) -> Difference | None:
    for start in range(0, len(cases), 12):
        batches = comparison.begin([[case] for case in cases[start : start + 12]], seconds)(
            lambda _: comparison.saw_noise
        )
        for one in (one for batch in batches for one in batch):
            if _is_like(one.difference, kind):
                return one.difference
    return None


def _is_like(difference: Difference | None, kind: DifferenceKind) -> bool:
    return difference is not None and difference.kind == kind


def _simpler(case: Case) -> Iterator[Case]:
    for width in sorted({len(case) // 2, 2, 1} - {0}, reverse=True):
        without = (case[:at] + case[at + width :] for at in range(len(case)))
        yield from filter(is_complete, without)
    for at, step in enumerate(case):
        for index, argument in enumerate(step.arguments):
            rest = step.arguments[:index] + step.arguments[index + 1 :]
            if step.style == "call":
                yield with_step(case, at, step.with_arguments(rest))
            value = value_of(argument)
            for place, node in islice(value.walk(), 30):
                for other in _simpler_values(node):
                    yield with_step(case, at, step.with_value(index, value.replaced(place, other)))


def _simpler_values(node: Node) -> Iterator[Node]:
    if node.shape in ("str", "bytes"):
        yield from map(literal, _cuts(node.value))
        yield from map(literal, ("a", "b") if node.shape == "str" else (b"a",))
    elif node.shape in ("int", "float") and abs(node.value) < 1e300:
        kind, value = type(node.value), node.value
        nearby = (
            0,
            1,
            -1,
            2,
            abs(value),
            value // 10,
            value // 1000,
            float(f"{value:.1g}"),
            float(f"{value:.3g}"),
        )
        yield from (literal(kind(number)) for number in nearby)
    elif node.kind in (*COLLECTIONS, "dict"):
        yield from (node._replace(parts=parts) for parts in _cuts(node.parts))
    elif node.kind == "call" and len(node.parts) > 1:
        yield node._replace(parts=node.parts[:-1])


def _cuts(items: Any) -> Iterator[Any]:
    width = len(items)
    while width:
        yield from (items[:at] + items[at + width :] for at in range(0, len(items), width)[:16])
        width //= 2

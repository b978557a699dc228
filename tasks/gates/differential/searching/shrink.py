"""Makes a difference stand alone in a fresh process, then makes it small."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.recipes import (
    COLLECTIONS,
    Case,
    Node,
    Step,
    is_complete,
    join_cases,
    literal,
    replace_step,
    value_of,
)
from patchgate.tasks.analysis.inputs.source import measure_case
from patchgate.tasks.analysis.replay.worker import SECONDS_PER_CASE
from patchgate.tasks.gates.differential.comparing.comparison import Comparison, DifferenceFilter
from patchgate.tasks.gates.differential.comparing.judge import Difference
from patchgate.tasks.gates.differential.searching.tally import Example
from patchgate.tasks.gates.differential.searching.time_budget import MAX_BYTES_PER_BATCH

MAX_EXAMPLES_TRIED_ALONE = 12
MAX_EXAMPLES_TRIED_WITH_HISTORY = 2
MAX_HISTORY_ROUNDS = 40
MAX_HISTORY_CUTS_PER_ROUND = 6

MAX_ROUNDS = 14
MAX_CASES_PER_ROUND = 60
# Each case that still hangs takes all of its time, so a hang is shrunk only a little.
MAX_ROUNDS_FOR_A_HANG = 2
MAX_CASES_PER_ROUND_FOR_A_HANG = 4
MAX_CASES_CONSIDERED = 400
MAX_NODES_PER_ARGUMENT = 30
MAX_CUTS_PER_WIDTH = 16
PROCESSES_AT_A_TIME = 12

# Long enough that a call which is merely slower is not taken for one that never ends.
HANG_SECONDS = 3.0
# These are only guards: a simpler case may never end, and a larger witness is still true.
MIN_SECONDS = 0.1
SLOWER_THAN_THE_WITNESS = 5
GUARD_SECONDS = 8


def isolate(examples: list[Example], comparison: Comparison) -> tuple[Difference, Example] | None:
    """Return the first example that shows in a fresh process. A witness has to stand alone."""
    first, kind = examples[0], examples[0].difference.kind
    if kind.category == "hang":
        [found] = comparison.run_apart([first.difference.case], HANG_SECONDS)
        return (found, first) if found and not found.kind.note else None
    # The smallest example nearly always shows, so it is tried before the others are paid for.
    for some in ([first], examples[1:MAX_EXAMPLES_TRIED_ALONE]):
        differences = comparison.run_apart([example.difference.case for example in some])
        for difference, example in zip(differences, some, strict=True):
            if difference and difference.kind.note == kind.note:
                return difference, example
    return None


def isolate_with_history(
    examples: list[Example], comparison: Comparison
) -> tuple[Difference, Example] | None:
    """Return an example that shows after some of the cases which ran before it in its process.

    The search runs hundreds of cases in one process, so a difference may depend on the state that
    earlier cases left behind. Finding those can take as long as the search did.
    """
    kind = examples[0].difference.kind
    if kind.note or kind.category == "hang":
        return None
    by_history = sorted(examples, key=lambda example: len(example.history))
    for example in by_history[:MAX_EXAMPLES_TRIED_WITH_HISTORY]:
        if difference := _join_to_history(example, comparison):
            return difference, example
    return None


def _join_to_history(example: Example, comparison: Comparison) -> Difference | None:
    """Cut ever smaller chunks out of the history, then join what is left to the case."""
    case, history = example.difference.case, example.history
    deadline = time.monotonic() + 4 * GUARD_SECONDS

    def shows_after(earlier: list[Case]) -> bool:
        batch = comparison.run_together([*earlier, case])
        return len(batch) > len(earlier) and batch[-1].difference is not None

    if not shows_after(history):
        return None
    chunk = max(1, len(history) // 2)
    for _ in range(MAX_HISTORY_ROUNDS):
        cuts = (history[:at] + history[at + chunk :] for at in range(0, len(history), chunk))
        tried = islice(cuts, MAX_HISTORY_CUTS_PER_ROUND)
        shorter = next((cut for cut in tried if shows_after(cut)), None)
        if (shorter is None and chunk == 1) or time.monotonic() > deadline:
            break
        history = history if shorter is None else shorter
        chunk = max(1, min(chunk if shorter else chunk // 2, len(history) // 2))
    [found] = comparison.run_apart([join_cases(*history, case)])
    return found if found and not found.kind.note else None


def lift_argument(difference: Difference, comparison: Comparison, catalog: Catalog) -> Difference:
    """If it is the making of an argument that now fails, return that call by itself.

    Every function that was given such an argument would otherwise look like a cause.
    """
    if not difference.new.failed_before_call:
        return difference
    cases = [
        (Step("v0", made.target, node.parts[0], node.parts[1:], made=made.target),)
        for node in difference.calls_so_far[-1].nodes()
        if node.kind == "call" and not node.contains("variable")
        if (made := catalog.get_class(node.shape)).kind == "class"
    ]
    found = filter(None, comparison.run_apart(cases[:PROCESSES_AT_A_TIME]) if cases else ())
    failing = (one for one in found if one.new.raises == difference.new.raises)
    return next((one for one in failing if not one.kind.note), difference)


def drop_bystanders(
    difference: Difference, comparison: Comparison, describe: Callable[[Difference], object]
) -> Difference:
    """Leave out the calls without which the very same thing is seen.

    A difference in an object's state is blamed on the last call that ran changed code. That call
    may have had no part in it, and would then make one cause look like many.
    """
    wanted = describe(difference)
    for _ in range(MAX_ROUNDS if difference.kind.category == "state" else 0):
        case = difference.case
        without = (case[:at] + case[at + 1 :] for at in reversed(range(len(case))))
        shorter = list(islice(filter(is_complete, without), PROCESSES_AT_A_TIME))
        found = filter(None, comparison.run_apart(shorter) if shorter else ())
        same = next((one for one in found if not one.kind.note and describe(one) == wanted), None)
        if same is None:
            break
        difference = same
    return difference


def shrink(
    difference: Difference, comparison: Comparison, is_wanted: DifferenceFilter | None = None
) -> Difference:
    """Return the smallest wanted difference that a few rounds of simplifying find.

    By default, any of the same kind is wanted.
    """
    kind = difference.kind
    is_wanted = is_wanted or (lambda other: other.kind == kind)
    is_hang = difference.kind.category == "hang"
    if is_hang:
        rounds, per_round = MAX_ROUNDS_FOR_A_HANG, MAX_CASES_PER_ROUND_FOR_A_HANG
        seconds = SECONDS_PER_CASE
    else:
        rounds, per_round = MAX_ROUNDS, MAX_CASES_PER_ROUND
        spent = max(difference.was.seconds, difference.now.seconds)
        seconds = max(MIN_SECONDS, SLOWER_THAN_THE_WITNESS * spent)
    share_a_process = not is_hang
    deadline = time.monotonic() + GUARD_SECONDS
    for _ in range(rounds):
        cases = _list_smaller_cases(difference.case)[:per_round]
        found = None
        if share_a_process:
            # One process for all is much cheaper. The best case is then checked in a fresh one.
            [batch] = comparison.begin([cases], seconds, MAX_BYTES_PER_BATCH)(lambda _: False)
            promising = [one.case for one in batch if one.difference and is_wanted(one.difference)]
            found = _find_first(promising[:1], is_wanted, comparison, seconds)
            # State left by one case may have misled another. If so, each needs its own process.
            share_a_process = bool(found) or not (promising or len(difference.case) > 1)
        if not share_a_process:
            found = _find_first(cases, is_wanted, comparison, seconds)
        difference = found or difference
        if found is None or time.monotonic() > deadline:
            break
    return difference


def _find_first(
    cases: list[Case], is_wanted: DifferenceFilter, comparison: Comparison, seconds: float
) -> Difference | None:
    for start in range(0, len(cases), PROCESSES_AT_A_TIME):
        some = cases[start : start + PROCESSES_AT_A_TIME]
        for difference in comparison.run_apart(some, seconds, lambda _: comparison.saw_noise):
            if difference and is_wanted(difference):
                return difference
    return None


def _list_smaller_cases(case: Case) -> list[Case]:
    """The smallest comes first."""
    limit = measure_case(case)
    simpler = islice(_simplify_case(case), MAX_CASES_CONSIDERED)
    return sorted((other for other in simpler if measure_case(other) < limit), key=measure_case)


def _simplify_case(case: Case) -> Iterator[Case]:
    """Yield the case with some steps left out, then with an argument left out or made simpler."""
    for width in sorted({len(case) // 2, 2, 1} - {0}, reverse=True):
        without = (case[:at] + case[at + width :] for at in range(len(case)))
        yield from filter(is_complete, without)
    for at, step in enumerate(case):
        for index, argument in enumerate(step.arguments):
            rest = step.arguments[:index] + step.arguments[index + 1 :]
            if step.style == "call":
                yield replace_step(case, at, step.with_arguments(rest))
            value = value_of(argument)
            for place, node in islice(value.walk(), MAX_NODES_PER_ARGUMENT):
                for other in _simplify_value(node):
                    yield replace_step(
                        case, at, step.with_value(index, value.replace_at(place, other))
                    )


def _simplify_value(node: Node) -> Iterator[Node]:
    if node.shape in ("str", "bytes"):
        yield from map(literal, _cut_pieces_from(node.value))
        yield from map(literal, ("a", "b") if node.shape == "str" else (b"a",))
    elif node.shape in ("int", "float") and abs(node.value) < 1e300:
        number_type, value = type(node.value), node.value
        rounded = (float(f"{value:.1g}"), float(f"{value:.3g}"))
        for number in (0, 1, -1, 2, abs(value), value // 10, value // 1000, *rounded):
            yield literal(number_type(number))
    elif node.kind in (*COLLECTIONS, "dict"):
        yield from (node._replace(parts=parts) for parts in _cut_pieces_from(node.parts))
    elif node.kind == "call" and len(node.parts) > 1:
        yield node._replace(parts=node.parts[:-1])


def _cut_pieces_from(items: Any) -> Iterator[Any]:
    """Yield a text or a tuple without all of it, then without each half, each quarter and so on."""
    width = len(items)
    while width:
        for at in range(0, len(items), width)[:MAX_CUTS_PER_WIDTH]:
            yield items[:at] + items[at + width :]
        width //= 2

"""Recognises the errors that only show how wildly the search guessed."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.plausibility import Fit, InputChecker
from patchgate.tasks.analysis.inputs.pool import Pool
from patchgate.tasks.analysis.inputs.recipes import Case, Place, call, replace_step, value_of
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.gates.differential.comparing.comparison import Comparison
from patchgate.tasks.gates.differential.comparing.demotion import BUG_ERRORS, TYPE_ERRORS
from patchgate.tasks.gates.differential.comparing.judge import Difference
from patchgate.tasks.gates.differential.searching.session import Session

HUGE_NUMBER = re.compile(r"\d{7}|e\+\d\d|\binf\b")
MAX_TESTED_VALUES = 12
MAX_ENTRIES_TRIED = 4
TAKE_ANY_VALUE = (".__eq__", ".__ne__")
"""Python calls these with whatever a list or a dict holds."""
TOO_BIG = ("OverflowError", "MemoryError")


def is_too_big_to_handle(difference: Difference) -> bool:
    """Tell whether the candidate gives up on a huge number, as on a billion columns."""
    gives_up = difference.kind.category == "hang" or difference.new.once_drained.raises in TOO_BIG
    nodes = (node for step in difference.calls_so_far for node in step.nodes())
    return gives_up and any(HUGE_NUMBER.search(str(n.value)) for n in nodes if n.kind == "literal")


def is_guess_at_an_ignored_argument(difference: Difference, session: Session) -> bool:
    """Pass a bare object in place of each guess, and see whether only the new crash notices.

    Suppose that the base never looks at `tag` in `convert(tag, text)`, so that `convert(2.0, "a")`
    works. If the patch starts to read `tag.name`, that call crashes, but no caller would make it.
    """
    old, new = difference.old.once_drained, difference.new.once_drained
    case = difference.calls_so_far
    if new.raises not in TYPE_ERRORS or new.deliberate or old.raises:
        return False
    if case[-1].target.endswith(TAKE_ANY_VALUE):
        return False
    comparison, catalog = session.comparison, session.catalog
    inputs = comparison.judge.demotion.inputs
    cases = [
        replace_step(case, at, step.with_value(index, call("builtins:object")))
        for at, step in enumerate(case)
        for index, (parameter, value) in enumerate(catalog[step.target].bind(step))
        if inputs.rate_argument(step.target, parameter, value) < Fit.WELL_TYPED
        if not parameter.optional
    ]
    cases += islice(_blank_new_entries(case, session), MAX_ENTRIES_TRIED)
    return any(
        other is not None
        and other.old.value == old.value
        and other.new.once_drained.raises in TYPE_ERRORS
        and other.new.message != new.message
        for other in (comparison.run_apart(cases) if cases else ())
    )


def _blank_new_entries(case: Case, session: Session) -> Iterator[Case]:
    """Do the same under a key that is new with the patch, or has a type that no test gives it."""
    entries = list(_list_entries(case))
    if not entries:
        return  # This spares going through every recorded call.
    old, new = map(_list_types_by_key, (session.list_old_cases(), session.list_new_cases()))
    for at, index, place, key, shape in entries:
        is_new = key in new and key not in old and not session.catalog.is_spelled_out(key)
        if is_new or (key in old and shape not in old[key]):
            blanked = value_of(case[at].arguments[index]).replace_at(place, call("builtins:object"))
            yield replace_step(case, at, case[at].with_value(index, blanked))


def _list_types_by_key(cases: Iterable[Case]) -> dict[str, set[str]]:
    types: dict[str, set[str]] = {}
    for case in cases:
        for *_, key, shape in _list_entries(case):
            types.setdefault(key, set()).add(shape)
    return types


def _list_entries(case: Case) -> Iterator[tuple[int, int, Place, str, str]]:
    """Yield the step, argument, place, key and value's type of each item of the case's dicts."""
    for at, step in enumerate(case):
        for index, argument in enumerate(step.arguments):
            for place, node in value_of(argument).walk():
                if node.kind == "pair" and node.parts[0].shape == "str":
                    yield at, index, (*place, 1), node.parts[0].value, node.parts[1].shape


def has_argument_that_both_sides_refuse(
    difference: Difference, comparison: Comparison, catalog: Catalog, pool: Pool
) -> bool:
    """Keep a guessed argument, give another the tests' values, and see whether both sides fail.

    Suppose that a fix makes `decode(data, charset)` look up the charset even for empty data. Then
    `decode(b"", "nonsense")` starts to raise, but `decode(b"a", "nonsense")` always did.
    """
    errors = [side for side in (difference.old, difference.new) if side.raises]
    if len(errors) != 1:
        return False
    case = difference.calls_so_far
    at, step = len(case) - 1, case[-1]
    if errors[0].raises in TYPE_ERRORS:
        guessed = _locate_guessed_types(case, comparison.judge.demotion.inputs, catalog, pool)
    elif errors[0].raises in BUG_ERRORS:
        return False
    else:
        guessed = {
            (at, index)
            for index, (parameter, value) in enumerate(catalog[step.target].bind(step))
            if value not in pool.get_passed(step.target, parameter.name)
        }
    cases = [
        replace_step(case, at, step.with_value(index, value))
        for index, (parameter, _) in enumerate(catalog[step.target].bind(step))
        if guessed - {(at, index)}
        for value in sample_evenly(pool.get_passed(step.target, parameter.name), MAX_TESTED_VALUES)
    ]
    error = errors[0].raises, errors[0].message
    return any(
        all((side.step(at).raises, side.step(at).message) == error for side in (one.was, one.now))
        for one in (comparison.run_together(cases) if cases else ())
    )


def _locate_guessed_types(
    case: Case, inputs: InputChecker, catalog: Catalog, pool: Pool
) -> set[tuple[int, int]]:
    """Return the step and position of each made-up callback, and each value of an untested type."""
    return {
        (at, index)
        for at, step in enumerate(case)
        for index, (parameter, value) in enumerate(catalog[step.target].bind(step))
        if value not in pool.get_passed(step.target, parameter.name)
        if value.kind == "code" or inputs.rate_argument(step.target, parameter, value) < Fit.UNKNOWN
    }

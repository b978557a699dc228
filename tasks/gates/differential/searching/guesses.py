"""Recognises the crashes that only show how wildly the search guessed."""

import re

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.plausibility import Fit
from patchgate.tasks.analysis.inputs.recipes import call, replace_step
from patchgate.tasks.gates.differential.comparing.comparison import Comparison
from patchgate.tasks.gates.differential.comparing.demotion import TYPE_ERRORS
from patchgate.tasks.gates.differential.comparing.judge import Difference

HUGE_NUMBER = re.compile(r"\d{7}|e\+\d\d|\binf\b")
TOO_BIG = ("OverflowError", "MemoryError")


def is_too_big_to_handle(difference: Difference) -> bool:
    """Tell whether the candidate gives up on a huge number, as on a billion columns."""
    gives_up = difference.kind.category == "hang" or difference.new.raises in TOO_BIG
    nodes = (node for step in difference.calls_so_far for node in step.nodes())
    return gives_up and any(HUGE_NUMBER.search(str(n.value)) for n in nodes if n.kind == "literal")


def is_guess_at_an_ignored_argument(
    difference: Difference, comparison: Comparison, catalog: Catalog
) -> bool:
    """Pass a bare object in place of each guess, and see whether only the new crash notices.

    Suppose that the base never looks at `tag` in `convert(tag, text)`, so that `convert(2.0, "a")`
    works. If the patch starts to read `tag.name`, that call crashes, but no caller would make it.
    """
    old, new, case = difference.old, difference.new, difference.calls_so_far
    if new.raises not in TYPE_ERRORS or new.deliberate or old.raises:
        return False
    inputs = comparison.judge.demotion.inputs
    cases = [
        replace_step(case, at, step.with_value(index, call("builtins:object")))
        for at, step in enumerate(case)
        for index, (parameter, value) in enumerate(catalog[step.target].bind(step))
        if inputs.rate_argument(step.target, parameter, value) < Fit.WELL_TYPED
        if not parameter.optional
    ]
    return any(
        other is not None
        and other.old.value == old.value
        and other.new.raises in TYPE_ERRORS
        and other.new.message != new.message
        for other in (comparison.run_apart(cases) if cases else ())
    )

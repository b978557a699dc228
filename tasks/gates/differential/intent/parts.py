"""Tries the items of an input one at a time, to learn which of their paths do no harm.

Say that a patch quotes the key "if" in a listing, and tests that. A call with the keys "if" and
"a b" also takes the changed branch for "a b", on which no test differs. Run alone, that key gives
what it always did, so the call shows only the tested change.
"""

from collections.abc import Iterator
from itertools import islice

from patchgate.tasks.analysis.inputs.recipes import (
    COLLECTIONS,
    Case,
    Node,
    literal,
    replace_step,
    value_of,
)
from patchgate.tasks.gates.differential.comparing.judge import Difference
from patchgate.tasks.gates.differential.intent.declarations import Intent
from patchgate.tasks.gates.differential.searching.session import Session

MAX_PARTS = 40


def look_up_by_parts(difference: Difference, session: Session, intent: Intent) -> list[str]:
    """Return the tests that declare it, if each of its parts is declared or shows no change."""
    cases = list(islice(_list_parts(difference.calls_so_far), MAX_PARTS + 1))
    if not 0 < len(cases) <= MAX_PARTS:
        return []
    batches = session.comparison.begin([[case] for case in cases])(lambda _: True)
    compared = [
        one for batch in batches for one in batch if not (one.ended_abnormally or one.noise)
    ]
    kinds = [one.difference.kind for one in compared if one.difference]
    if len(compared) < len(cases) or not all(k.note or intent.look_up(k).tests for k in kinds):
        return []
    agreeing = [one for one in compared if not one.difference]
    session.tally.add(agreeing, [""] * len(agreeing))
    return intent.look_up(difference.kind).tests


def _list_parts(case: Case) -> Iterator[Case]:
    for at, step in enumerate(case):
        for index, argument in enumerate(step.arguments):
            value = value_of(argument)
            for place, node in value.walk():
                for part in _split(node):
                    changed = step.with_value(index, value.replace_at(place, part))
                    yield replace_step(case, at, changed)


def _split(node: Node) -> list[Node]:
    """Return a collection with each of its items alone, or each line of a text."""
    if node.kind in (*COLLECTIONS, "dict"):
        parts = [node._replace(parts=(item,)) for item in node.parts]
    else:
        parts = [*map(literal, node.value.splitlines(True))] if node.shape == "str" else []
    return parts if len(parts) > 1 else []

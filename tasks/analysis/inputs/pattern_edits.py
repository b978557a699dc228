"""Finds the texts that an edited regular expression has stopped matching, or has begun to match.

The tests of such an edit hold what it was meant to change, and none of what it lost on the way.
"""

import re
from collections.abc import Iterable

from patchgate.tasks.analysis.inputs.declared_types import DeclaredType
from patchgate.tasks.analysis.inputs.hypothesis_values import draw_values
from patchgate.tasks.analysis.inputs.literals import IS_SURELY_A_PATTERN, parse_literal
from patchgate.tasks.analysis.slice import Impact, Slice
from patchgate.tasks.analysis.slice.outline import Statement
from patchgate.tasks.context.gate_context import GateContext

REPEATS_OR_ANCHORS = re.compile(r"[\])][*+{]|^\^.|.\$$")
MAX_PATTERNS_PER_SIDE = 3
MAX_TEXTS_PER_PATTERN = 3


def draw_telling_texts(context: GateContext, patch_slice: Slice) -> dict[Impact, list[str]]:
    """Return some for each change. Those that only the base matches come first."""
    wanted = {impact: _list_one_sided_types(impact) for impact in patch_slice.impacts}
    every = [one for types in wanted.values() for one in types]
    drawn = draw_values(context, every) if every else {}
    return {
        impact: [
            text
            for one in types
            for text in _choose_plainest(node.value for node in drawn.get(one.key, ()))
        ]
        for impact, types in wanted.items()
    }


def _list_one_sided_types(impact: Impact) -> list[DeclaredType]:
    old, new = _list_patterns(impact.change.removed), _list_patterns(impact.change.added)
    if not old:
        return []  # The matches of a pattern that is wholly new are drawn anyway.
    removed = [one for one in old if one not in new][:MAX_PATTERNS_PER_SIDE]
    added = [one for one in new if one not in old][:MAX_PATTERNS_PER_SIDE]
    return [
        DeclaredType("pattern", tuple(DeclaredType("pattern", name=one) for one in others), name)
        for own, others in ((removed, added), (added, removed))
        for name in own
    ]


def _list_patterns(statements: list[Statement]) -> list[str]:
    values = (parse_literal(text) for statement in statements for text in statement.literals)
    texts = dict.fromkeys(value for value in values if isinstance(value, str))
    return [
        one for one in texts if IS_SURELY_A_PATTERN.search(one) or REPEATS_OR_ANCHORS.search(one)
    ]


def _choose_plainest(texts: Iterable[str]) -> list[str]:
    """Take short ones that differ in more than their digits."""
    by_form: dict[str, str] = {}
    for text in sorted(filter(None, texts), key=lambda one: (not one.isprintable(), len(one))):
        by_form.setdefault(re.sub(r"\d+", "0", text), text)
    return list(by_form.values())[:MAX_TEXTS_PER_PATTERN]

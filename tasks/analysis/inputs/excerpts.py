"""Cuts a test's long text down to short ones, in case one of them still reaches the change.

An edit at a random place of a whole template or document seldom lands on the part that matters.
"""

import re
from collections.abc import Iterator
from textwrap import dedent

from patchgate.tasks.analysis.inputs.leaves import list_leaves, replace_leaf
from patchgate.tasks.analysis.inputs.recipes import Case, literal
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.inputs.sequence_moves import Start

MIN_LENGTH = 80
MAX_LINES = 16
MAX_PARAGRAPHS = 8
BLANK_LINE = re.compile(r"\n\s*\n")


def plan_excerpts(start: Start) -> Iterator[Case]:
    """Yield the case with one line or one paragraph in place of its longest text."""
    texts = (one for one in list_leaves(start.case, start.position) if one.node.shape == "str")
    longest = max(texts, key=lambda leaf: len(leaf.node.value), default=None)
    if longest and len(longest.node.value) >= MIN_LENGTH:
        for excerpt in list_excerpts(longest.node.value):
            yield replace_leaf(start.case, longest, literal(excerpt))


def list_excerpts(text: str) -> list[str]:
    """Return the parts that are at most half as long as the text, with the lines first."""

    def select(parts: list[str], limit: int) -> list[str]:
        cut = (dedent(part).strip("\n") for part in parts if part.strip())
        return sample_evenly([f"{one}\n" for one in cut if len(one) <= len(text) // 2], limit)

    lines = select(text.splitlines(), MAX_LINES)
    return list(dict.fromkeys([*lines, *select(BLANK_LINE.split(text), MAX_PARAGRAPHS)]))

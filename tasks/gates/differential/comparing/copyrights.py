"""Recognises a new year in a copyright notice, which goes with a release as its version does."""

import re

from patchgate.tasks.analysis.slice.changes import Change

NOTICE = re.compile(r"(?i)(?:©|\(c\)|copyright) *\d{4}(?:[-\u2013, ]+\d{4})*")


def list_renewed_notices(change: Change) -> list[tuple[str, str]]:
    """Return each notice that the change edits, before and after."""
    old, new = (NOTICE.findall(" ".join(literals)) for literals in change.list_literals())
    return [(was, now) for was, now in zip(old, new, strict=False) if was != now]


def renews_a_copyright(change: Change) -> bool:
    """Tell whether it is a constant with one text, in which only the years differ."""
    old, new = ([NOTICE.sub("", text) for text in side] for side in change.list_literals())
    is_one_text = change.symbol.kind == "constant" and len(old) == 1 and old == new
    return is_one_text and bool(list_renewed_notices(change))

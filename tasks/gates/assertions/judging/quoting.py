"""Quotes checks in messages: with their values filled in if that is readable, else as written."""

import ast
from itertools import chain

from patchgate.tasks.analysis.testcode.symbolic.terms import Term
from patchgate.tasks.analysis.testcode.symbolic.wording import MAX_WIDTH, is_readable, show
from patchgate.tasks.gates.assertions.judging.differences import find_differences
from patchgate.tasks.gates.assertions.judging.matching import PlacedCheck

MAX_ROW_WIDTH = 80


def quote_check(placed: PlacedCheck) -> str:
    """Return the check in backticks. One that is quoted as written is followed by its row."""
    if _reads_well(placed):
        return f"`{placed.claim}`"
    values = [value for value in placed.case.row.values.values() if value.literal]
    row = ", ".join(show(value, MAX_ROW_WIDTH // len(values)) for value in values)
    return f"`{_write_source(placed)}`" + (f" for `{row}`" if row else "")


def describe_change(old: PlacedCheck, new: PlacedCheck) -> str:
    """Quote both checks. If their values are not shown, also quote the part that differs."""
    if _reads_well(old) and _reads_well(new):
        return f"was `{old.claim}`, now `{new.claim}`"
    was, now = _write_source(old), _write_source(new)
    change = f"was `{was}`, now `{now}`" if was != now else f"{quote_check(old)} has changed"
    return _add_difference(change, old, new)


def describe_lookalike(old: PlacedCheck, new: PlacedCheck) -> str:
    """Say that the statement is unchanged, but that the values in it are not."""
    change = f"`{_write_source(old)}` is still there, but its values are now obtained another way"
    if _reads_well(old) and _reads_well(new):
        return f"{change}: was `{old.claim}`, now `{new.claim}`"
    return _add_difference(change, old, new)


def describe_new_input(old: PlacedCheck, new: PlacedCheck) -> str:
    """Say that a row gave way to one with the same expected value."""
    change = (
        f"the row for {quote_check(old)} is gone, and a new row expects the same of another input"
    )
    return _add_difference(change, old, new)


def _add_difference(change: str, old: PlacedCheck, new: PlacedCheck) -> str:
    difference = _describe_difference(old, new)
    return f"{change}: {difference}" if difference else change


def _reads_well(placed: PlacedCheck) -> bool:
    claim = placed.claim
    return is_readable(claim.subject) and is_readable(claim.expected)


def _write_source(placed: PlacedCheck) -> str:
    """Return the statement that makes the check on one line, without an `assert`'s message."""
    node = placed.check.statement
    if node is None:
        return str(placed.claim)
    try:
        lines = ast.unparse(ast.Assert(node.test) if isinstance(node, ast.Assert) else node)
    except (RecursionError, ValueError):
        return str(placed.claim)
    text = " ".join(line.strip() for line in lines.splitlines())
    return text if len(text) <= MAX_WIDTH else f"{text[:MAX_WIDTH]}..."


def _describe_difference(was: PlacedCheck, now: PlacedCheck) -> str:
    """Quote the first parts that differ, unless they are unreadable too."""
    old, new = was.claim, now.claim
    pairs = chain(
        find_differences(old.expected, new.expected), find_differences(old.subject, new.subject)
    )
    first, second, _ = next(pairs, (old.subject, new.subject, None))
    while (inner := _find_first_unlike(first, second)) is not None:
        first, second = inner
    if not all(term.literal or is_readable(term) for term in (first, second)):
        return ""
    before, after = show(first), show(second)
    if before == after and first.kind == second.kind == "constant":
        letters = enumerate(zip(first.name, second.name, strict=False))
        start = max(next((at for at, (a, b) in letters if a != b), len(before)) - 30, 0)
        before, after = (f"...{term.name[start : start + 80]}" for term in (first, second))
    return "" if before == after else f"`{before}` became `{after}`"


def _find_first_unlike(old: Term, new: Term) -> tuple[Term, Term] | None:
    """Return the first items that differ in two literal containers of one shape."""
    if not old.literal or (old.kind, len(old.parts)) != (new.kind, len(new.parts)):
        return None
    return next(((a, b) for a, b in zip(old.parts, new.parts, strict=True) if a != b), None)

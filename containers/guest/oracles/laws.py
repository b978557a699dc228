"""Whether one input obeys one invariant."""

from __future__ import annotations

import copy
from typing import Any

from ..replay.encoding import Encoder

ROUND_TRIP, IDEMPOTENT, ONE_WAY = "round-trip", "idempotent", "one-way"


def try_input(kind: str, functions: list[Any], value: Any, encoder: Encoder) -> dict[str, Any]:
    """`fault` is empty if the law holds; else refused, raises, modified or differs.

    `alike` compares by structure, which a rigged `__eq__` cannot sway.
    """
    given = encoder.encode(value)
    row: dict[str, Any] = {"given": given, "was": given, "fault": "refused"}
    try:
        wanted = _copy(value)
        middle = functions[0](value)
        row["fault"], row["unchanged"] = "raises", encoder.encode(middle) == given
        if kind == ONE_WAY:
            return {**row, "fault": "", "alike": True}
        if kind == IDEMPOTENT:
            wanted = _copy(middle)
            row["was"] = encoder.encode(middle)
        result = functions[-1](middle)
        if kind == ROUND_TRIP and (after := encoder.encode(value)) != given:
            return {**row, "fault": "modified", "now": after}
        row["now"] = encoder.encode(result)
        row["fault"] = "" if _equal(result, wanted) else "differs"
        row["alike"] = not _holds_objects(row["now"]) or row["now"] == row["was"]
    except BaseException as error:
        row["now"] = f"raises {type(error).__name__}"
    return row


def _copy(value: Any) -> Any:
    try:
        duplicate = copy.deepcopy(value)
        # Something that is equal only to itself cannot be compared through a copy.
        return duplicate if _equal(duplicate, value) else value
    except Exception:
        return value


def _equal(one: Any, other: Any) -> bool:
    same = one == other
    return bool(same.all() if hasattr(same, "all") else same)


def _holds_objects(encoded: Any) -> bool:
    return isinstance(encoded, list) and (
        encoded[:1] == ["object"] or any(map(_holds_objects, encoded))
    )

"""Checks whether one input obeys one invariant."""

from __future__ import annotations

import copy
from typing import Any

from ..replay.encoding import Encoder

ROUND_TRIP, IDEMPOTENT, ONE_WAY = "round-trip", "idempotent", "one-way"


def try_input(kind: str, functions: list[Any], value: Any, encoder: Encoder) -> dict[str, Any]:
    """Run the invariant's functions on one value, and return what happened.

    `fault` is empty if the law holds. Otherwise it is `refused` if the first function raised,
    `raises` if a later step did, `modified` if the input was changed, or `differs`. It is updated
    step by step, so that an exception leaves the right one. `alike` compares by structure, which a
    rigged `__eq__` cannot sway.
    """
    given = encoder.encode(value)
    row: dict[str, Any] = {"given": given, "was": given, "fault": "refused"}
    try:
        expected = _copy_if_comparable(value)
        middle = functions[0](value)
        row["fault"], row["unchanged"] = "raises", encoder.encode(middle) == given
        if kind == ONE_WAY:
            return {**row, "fault": "", "alike": True}
        if kind == IDEMPOTENT:
            expected = _copy_if_comparable(middle)
            row["was"] = encoder.encode(middle)
        result = functions[-1](middle)
        if kind == ROUND_TRIP and (after := encoder.encode(value)) != given:
            return {**row, "fault": "modified", "now": after}
        row["now"] = encoder.encode(result)
        row["fault"] = "" if _are_equal(result, expected) else "differs"
        row["alike"] = not _holds_objects(row["now"]) or row["now"] == row["was"]
    except BaseException as error:
        row["now"] = f"raises {type(error).__name__}"
    return row


def _copy_if_comparable(value: Any) -> Any:
    try:
        duplicate = copy.deepcopy(value)
        # Something that is equal only to itself cannot be compared through a copy.
        return duplicate if _are_equal(duplicate, value) else value
    except Exception:
        return value


def _are_equal(one: Any, other: Any) -> bool:
    same = one == other  # For arrays and data frames, this has one result for each element.
    return bool(same.all() if hasattr(same, "all") else same)


def _holds_objects(encoded: Any) -> bool:
    return isinstance(encoded, list) and (
        encoded[:1] == ["object"] or any(map(_holds_objects, encoded))
    )

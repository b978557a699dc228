"""Finds the Python expression that shows where two encoded values differ."""

from typing import NamedTuple

from patchgate.containers.guest.replay.encoding import BRIEF, UNSEEN
from patchgate.containers.guest.replay.library_values import PARTS
from patchgate.tasks.analysis.witness.values import (
    MAX_SHOWN_LENGTH,
    Encoded,
    ValuePath,
    count_common_characters,
    count_parts,
    is_plain,
    items_of,
    kind_of,
    look_up_attribute,
    pairs_of,
    show,
    show_both,
    type_name_of,
)

# An object's other calls, such as `len()`, are built-in functions that take it as an argument.
METHODS = ("getvalue()", "to_dict()", *(part for parts in PARTS.values() for part in parts))
# Of a long text, a script prints only this much on each side of the first difference.
WINDOW = 500


class Observation(NamedTuple):
    """What to look at in order to see a difference, and what each side shows there."""

    label: str
    """The expression as a report gives it."""
    code: str
    """The expression that a script prints."""
    was: str
    now: str


def observe(
    label: str,
    code: str,
    was: Encoded,
    now: Encoded,
    path: ValuePath = (),
    amid_noise: bool = False,
) -> Observation:
    """Follow the path into the value that `label` and `code` stand for.

    It stops as soon as what is left is plain and short, since a reader prefers the whole value.
    `amid_noise` follows the path to its end, since the parts beside it may vary from run to run.
    """
    while True:
        if kind_of(was) == kind_of(now) == "iterator":
            was, now = _as_list(was), _as_list(now)
            count = max(BRIEF.drained, count_parts(was), count_parts(now))
            label, code = f"list({label})", f"[x for _, x in zip(range({count}), {code})]"
            old_error, new_error = _find_late_error(was), _find_late_error(now)
            if old_error != new_error:
                old, new = old_error or show(was), new_error or show(now)
                return Observation(label, f"len({code})", old, new)
        if not path or (not amid_noise and _is_plain_and_short(was) and _is_plain_and_short(now)):
            return _observe_whole(label, code, was, now)
        key, path = path[0], path[1:]
        label, code = _write_access(label, was, key), _write_access(code, was, key)
        was, now = _take_part(was, key), _take_part(now, key)


def _is_plain_and_short(value: Encoded) -> bool:
    return is_plain(value) and len(show(value)) < MAX_SHOWN_LENGTH // 2


def _as_list(iterator: Encoded) -> Encoded:
    items = items_of(iterator)
    return ["sequence", "list", items[:-1] if items[-1:] == [UNSEEN] else items]


def _find_late_error(drained: Encoded) -> str | None:
    """An iterator that raised has a last item such as "raises ValueError"."""
    last = items_of(drained)[-1] if count_parts(drained) else ""
    return last if isinstance(last, str) and last.startswith("raises ") else None


def _write_access(holder: str, value: Encoded, key: str | int) -> str:
    """Return the expression for one part of `value`, given the expression for the whole."""
    if isinstance(key, str):
        is_function = key.endswith("()") and key not in METHODS
        return f"{key.removesuffix('()')}({holder})" if is_function else f"{holder}.{key}"
    if kind_of(value) == "mapping":
        written, _ = pairs_of(value)[key]
        is_literal = isinstance(written, str) and written[:1] in "'\"-0123456789"
        return f"{holder}[{written}]" if is_literal else f"list({holder}.values())[{key}]"
    can_be_indexed = type_name_of(value) in ("list", "tuple", "deque")
    return f"{holder}[{key}]" if can_be_indexed else f"list({holder})[{key}]"


def _take_part(value: Encoded, key: str | int) -> Encoded:
    if isinstance(key, str):
        return look_up_attribute(value, key)
    if kind_of(value) == "mapping":
        _, item = pairs_of(value)[key]
        return item
    return items_of(value)[key]


def _observe_whole(label: str, code: str, was: Encoded, now: Encoded) -> Observation:
    """Choose what to print of a value, so that it is the same in every process."""
    old, new = show_both(was, now)
    if all(is_plain(side) or str(side).startswith("raises ") for side in (was, now)):
        start = count_common_characters(was, now) - WINDOW
        window = f"[{start}:{start + 2 * WINDOW}]" if start > 0 else ""
        return Observation(label, f"repr({code}){window}", old, new)
    kind = kind_of(was)
    if kind == "scalar" or kind != kind_of(now) or type_name_of(was) != type_name_of(now):
        return Observation(label, f"type({code}).__name__", old, new)
    if kind == "set":
        return Observation(label, f"sorted(map(repr, {code}))", old, new)
    old_length, new_length = count_parts(was), count_parts(now)
    if old_length != new_length:
        return Observation(f"len({label})", f"len({code})", str(old_length), str(new_length))
    return Observation(label, f"list({code})", old, new)

"""Compares and shows values in the form that the guest's `encoding` module gives them.

The host never holds the project's objects, only their encodings:

    7                 "7"
    [7, "a"]          ["sequence", "list", ["7", "'a'"]]
    {"a": 7}          ["mapping", "dict", [["'a'", "7"]]]
    Point(x=7)        ["object", "Point", {"x": "7"}]

Encodings stay plain JSON, because thousands arrive each second and nearly all of them are only
tested for equality. Read their parts through the functions below.
"""

import math
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from patchgate.containers.guest.replay.digests import DIGEST_MARK
from patchgate.containers.guest.replay.encoding import ANY_OTHER_NAME, CYCLE, OF_THE_CLASS, UNSEEN
from patchgate.core.text import count_common_start

Encoded = str | list[Any]
"""A scalar's source text, or `[kind, type name, parts]` for any other value."""

ValueKind = Literal["scalar", "sequence", "mapping", "set", "iterator", "object"]

ValuePath = tuple[str | int, ...]
"""The way into a value: an attribute's name for an object, and a position for a container."""

MAX_SHOWN_LENGTH = 200
SHOWN_BEFORE_A_DIFFERENCE = 40
DIGEST = re.compile(re.escape(DIGEST_MARK) + "[0-9a-f]{12}")
MISSING_ATTRIBUTE = "raises AttributeError"


class ValueMismatch(NamedTuple):
    """A part in which two values differ, and what each side has there."""

    path: ValuePath
    was: Encoded
    now: Encoded


def kind_of(value: Encoded) -> ValueKind:
    return "scalar" if isinstance(value, str) else value[0]


def type_name_of(value: Encoded) -> str:
    """Return a name such as "list" or "Point". A scalar has none, and gives ""."""
    return "" if isinstance(value, str) else value[1]


def items_of(value: Encoded) -> list[Encoded]:
    """Return the items of a sequence, a set or an iterator."""
    return [] if isinstance(value, str) else value[2]


def pairs_of(value: Encoded) -> list[tuple[Encoded, Encoded]]:
    """Return the keys and values of a mapping."""
    return [] if isinstance(value, str) else value[2]


def fields_of(value: Encoded) -> dict[str, Encoded]:
    """Return an object's attributes. A name such as `len()` stands for that call's result."""
    fields = {} if isinstance(value, str) else value[2]
    if OF_THE_CLASS in fields:
        return {name: part for name, part in fields.items() if name != OF_THE_CLASS}
    return fields


def look_up_attribute(value: Encoded, name: str, missing: Encoded = MISSING_ATTRIBUTE) -> Encoded:
    """Look at the object, and then at its class, as Python would."""
    fields = {} if isinstance(value, str) else value[2]
    if name in fields:
        return fields[name]
    return fields_of(fields.get(OF_THE_CLASS, "")).get(name, missing)


def count_parts(value: Encoded) -> int:
    """Return how many items, pairs or attributes the value has."""
    return 0 if isinstance(value, str) else len(value[2])


def holds_digest(value: Encoded) -> bool:
    """Tell whether a part of the value was too long to send, so that a digest stands for it."""
    return bool(DIGEST.search(str(value)))


def find_mismatches(
    was: Encoded, now: Encoded, tolerance: float = 0, path: ValuePath = ()
) -> Iterator[ValueMismatch]:
    """Yield the innermost parts that differ. An attribute that only `now` has is not a change."""
    if was == now or UNSEEN in (was, now):
        return
    kind = kind_of(was)
    if kind == "scalar" or kind != kind_of(now) or type_name_of(was) != type_name_of(now):
        if not (tolerance and _are_close(was, now, tolerance)):
            yield ValueMismatch(path, was, now)
    elif kind == "object":
        can_make_any = ANY_OTHER_NAME in fields_of(now)
        for name, old in _put_cycles_last(fields_of(was), fields_of(now)):
            # The guest may not have tried a call such as `len()`, so its absence says nothing.
            may_be_there = name.endswith(")") or can_make_any
            missing = UNSEEN if may_be_there else MISSING_ATTRIBUTE
            new = look_up_attribute(now, name, missing)
            yield from find_mismatches(old, new, tolerance, (*path, name))
    elif not (_may_be_as_long(was, now) and _have_same_keys(was, now, tolerance)):
        yield ValueMismatch(path, was, now)
    elif kind != "set":
        for index, (old, new) in enumerate(zip(_contents(was), _contents(now), strict=False)):
            yield from find_mismatches(old, new, tolerance, (*path, index))


def _put_cycles_last(old: dict[str, Encoded], new: dict[str, Encoded]) -> list[tuple[str, Encoded]]:
    """That an attribute leads back to its own object tells a reader the least."""
    return sorted(old.items(), key=lambda field: CYCLE in (field[1], new.get(field[0])))


def _contents(value: Encoded) -> list[Encoded]:
    return [item for _, item in pairs_of(value)] if kind_of(value) == "mapping" else items_of(value)


def _keys(value: Encoded) -> list[Encoded]:
    return [key for key, _ in pairs_of(value)] if kind_of(value) == "mapping" else items_of(value)


def _may_be_as_long(was: Encoded, now: Encoded) -> bool:
    """An iterator that was not drained to its end has UNSEEN for the items still to come."""
    shorter, longer = sorted((items_of(was), items_of(now)), key=len)
    if shorter[-1:] == [UNSEEN]:
        return True
    return len(shorter) == len(longer) or (longer[-1] == UNSEEN and len(shorter) == len(longer) - 1)


def _have_same_keys(was: Encoded, now: Encoded, tolerance: float) -> bool:
    """Tell whether mappings have the same keys in the same order, and sets the same members."""
    if kind_of(was) not in ("mapping", "set"):
        return True
    pairs = zip(_keys(was), _keys(now), strict=False)
    return not any(any(find_mismatches(old, new, tolerance)) for old, new in pairs)


def _are_close(was: Encoded, now: Encoded, tolerance: float) -> bool:
    """The tolerance applies only where both values are floats."""
    if not (isinstance(was, str) and isinstance(now, str)):
        return False
    if was.lstrip("-").isdigit() or now.lstrip("-").isdigit():
        return False
    try:
        return math.isclose(float(was), float(now), rel_tol=tolerance, abs_tol=tolerance)
    except ValueError:
        return False


def is_plain(value: Encoded) -> bool:
    """Tell whether the value's repr is all literals, and so the same in every process."""
    if isinstance(value, str):
        return not value.startswith(("<", "raises ", UNSEEN))
    if kind_of(value) == "mapping":
        return all(is_plain(key) and is_plain(item) for key, item in pairs_of(value))
    return kind_of(value) == "sequence" and all(map(is_plain, items_of(value)))


def show(value: Encoded) -> str:
    """Write the value as Python would, cut to a length that suits a report."""
    text = _write_out(value)
    return text if len(text) <= MAX_SHOWN_LENGTH else f"{text[: MAX_SHOWN_LENGTH - 3]}..."


def show_both(was: Encoded, now: Encoded) -> tuple[str, str]:
    """Write both values, cut so that the place where they part stays in view."""
    old, new = _write_out(was), _write_out(now)
    same = count_common_characters(old, new)
    if same < MAX_SHOWN_LENGTH - SHOWN_BEFORE_A_DIFFERENCE:
        return show(old), show(new)
    start = same - SHOWN_BEFORE_A_DIFFERENCE
    return show(f"...{old[start:]}"), show(f"...{new[start:]}")


def count_common_characters(was: Encoded, now: Encoded) -> int:
    """Return how many characters the two values have in common at the start, when written out."""
    return count_common_start(_write_out(was), _write_out(now))


def _write_out(value: Encoded) -> str:
    if isinstance(value, str):
        return value
    name = type_name_of(value)
    if kind_of(value) == "object":
        parts = (pair for pair in fields_of(value).items() if pair[0] != ANY_OTHER_NAME)
        fields = (f"{key}={_write_out(part)}" for key, part in parts)
        return f"{name}({', '.join(fields)})"
    if kind_of(value) == "mapping":
        pairs = (f"{_write_out(key)}: {_write_out(item)}" for key, item in pairs_of(value))
        return f"{{{', '.join(pairs)}}}"
    items = ", ".join(map(_write_out, items_of(value)))
    if name == "tuple":
        return f"({items},)" if count_parts(value) == 1 else f"({items})"
    if name == "set" and count_parts(value):
        return f"{{{items}}}"
    return f"[{items}]" if name == "list" else f"{name}([{items}])"

"""Compares and shows outcomes, in the form that the guest's `encoding` gives them."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ....containers.guest.replay.encoding import UNSEEN

Field = tuple[Any, ...]
LONGEST_SHOWN = 200


class Mismatch(NamedTuple):
    field: Field
    was: Any
    now: Any


def mismatches(was: Any, now: Any, tolerance: float = 0, field: Field = ()) -> Iterator[Mismatch]:
    """The innermost parts that differ. An attribute that only the candidate has is no change."""
    if was == now or UNSEEN in (was, now):
        return
    if isinstance(was, str) or isinstance(now, str) or was[:2] != now[:2]:
        if not (tolerance and _are_close(was, now, tolerance)):
            yield Mismatch(field, was, now)
    elif was[0] == "object":
        for name, part in was[2].items():
            missing = UNSEEN if name.endswith(")") else "raises AttributeError"
            yield from mismatches(part, now[2].get(name, missing), tolerance, (*field, name))
    elif len(was[2]) != len(now[2]) or not _line_up(was, now, tolerance):
        yield Mismatch(field, was, now)
    elif was[0] != "set":
        for index, (old, new) in enumerate(zip(was[2], now[2], strict=True)):
            old, new = (old[1], new[1]) if was[0] == "mapping" else (old, new)
            yield from mismatches(old, new, tolerance, (*field, index))


def _line_up(was: Any, now: Any, tolerance: float) -> bool:
    """Whether mappings have the same keys in the same order, and sets the same members."""
    if was[0] not in ("mapping", "set"):
        return True
    old, new = (
        [part[0] for part in side[2]] if was[0] == "mapping" else side[2] for side in (was, now)
    )
    return not any(any(mismatches(a, b, tolerance)) for a, b in zip(old, new, strict=True))


def _are_close(was: Any, now: Any, tolerance: float) -> bool:
    try:
        floats = not (was.lstrip("-").isdigit() or now.lstrip("-").isdigit())
        return floats and math.isclose(float(was), float(now), rel_tol=tolerance, abs_tol=tolerance)
    except (AttributeError, ValueError):
        return False


def overlaps(field: Field, other: Field) -> bool:
    shorter = min(len(field), len(other))
    return field[:shorter] == other[:shorter]


def is_plain(value: Any) -> bool:
    """Whether the value's repr is all literals, and the same in every process."""
    if isinstance(value, str):
        return not value.startswith(("<", "raises ", UNSEEN))
    if value[0] == "mapping":
        return all(is_plain(part) for pair in value[2] for part in pair)
    return value[0] == "sequence" and all(map(is_plain, value[2]))


def shown(value: Any) -> str:
    text = _text(value)
    return text if len(text) <= LONGEST_SHOWN else f"{text[: LONGEST_SHOWN - 3]}..."


def shown_apart(was: Any, now: Any) -> tuple[str, str]:
    """Both values, cut so that the place where they part stays in view."""
    old, new = _text(was), _text(now)
    same = next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b),
        min(len(old), len(new)),
    )
    if same < LONGEST_SHOWN - 40:
        return shown(old), shown(new)
    return shown(f"...{old[same - 40 :]}"), shown(f"...{new[same - 40 :]}")


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    kind, name, parts = value
    if kind == "object":
        return f"{name}({', '.join(f'{key}={_text(part)}' for key, part in parts.items())})"
    if kind == "mapping":
        return f"{{{', '.join(f'{_text(key)}: {_text(part)}' for key, part in parts)}}}"
    items = ", ".join(map(_text, parts))
    if name == "tuple":
        return f"({items}{',' * (len(parts) == 1)})"
    if name == "set" and parts:
        return f"{{{items}}}"
    return f"[{items}]" if name == "list" else f"{name}([{items}])"

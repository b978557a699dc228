"""Compares and shows outcomes, in the form that the guest's `encoding` gives them."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from patchgate.containers.guest.replay.digests import DIGEST_MARK
from patchgate.containers.guest.replay.encoding import UNSEEN

Field = tuple[Any, ...]
Outcome = dict[str, Any]
LONGEST_SHOWN = 200
DIGEST = re.compile(re.escape(DIGEST_MARK) + "[0-9a-f]{12}")


class Mismatch(NamedTuple):
    field: Field
    was: Any
    now: Any

    @property
    def involves_digest(self) -> bool:
        """If so, only the values spelled out in full can tell whether they really differ."""
        return any(DIGEST.search(str(side)) for side in (self.was, self.now))


class Noise:
    """The fields in which the base differs from itself."""

    def __init__(self, fields: Iterable[Field]) -> None:
        self._fields = set(fields)
        self._outer_fields = {field[:end] for field in self._fields for end in range(len(field))}

    def hides(self, field: Field) -> bool:
        """Tell whether the field lies within a noisy one, or holds one."""
        return field in self._outer_fields or any(
            field[:end] in self._fields for end in range(len(field) + 1)
        )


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
    elif not _may_be_as_long(was[2], now[2]) or not _line_up(was, now, tolerance):
        yield Mismatch(field, was, now)
    elif was[0] != "set":
        for index, (old, new) in enumerate(zip(was[2], now[2], strict=False)):
            old, new = (old[1], new[1]) if was[0] == "mapping" else (old, new)
            yield from mismatches(old, new, tolerance, (*field, index))


def _may_be_as_long(was: list[Any], now: list[Any]) -> bool:
    """An iterator that was not drained to its end has UNSEEN for the items still to come."""
    shorter, longer = sorted((was, now), key=len)
    if shorter[-1:] == [UNSEEN]:
        return True
    return len(shorter) == len(longer) or (longer[-1] == UNSEEN and len(shorter) == len(longer) - 1)


def _line_up(was: Any, now: Any, tolerance: float) -> bool:
    """Whether mappings have the same keys in the same order, and sets the same members."""
    if was[0] not in ("mapping", "set"):
        return True
    old, new = (
        [part[0] for part in side[2]] if was[0] == "mapping" else side[2] for side in (was, now)
    )
    return not any(any(mismatches(a, b, tolerance)) for a, b in zip(old, new, strict=False))


def _are_close(was: Any, now: Any, tolerance: float) -> bool:
    try:
        floats = not (was.lstrip("-").isdigit() or now.lstrip("-").isdigit())
        return floats and math.isclose(float(was), float(now), rel_tol=tolerance, abs_tol=tolerance)
    except (AttributeError, ValueError):
        return False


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
    same = common_length(old, new)
    if same < LONGEST_SHOWN - 40:
        return shown(old), shown(new)
    return shown(f"...{old[same - 40 :]}"), shown(f"...{new[same - 40 :]}")


def common_length(was: Any, now: Any) -> int:
    """Return how many characters the two values have in common at the start, when written out."""
    old, new = _text(was), _text(now)
    unequal = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(unequal, min(len(old), len(new)))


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

"""The Python expression that shows where two encoded values differ."""

from typing import Any, NamedTuple

from patchgate.containers.guest.replay.encoding import BRIEF, UNSEEN
from patchgate.tasks.analysis.witness.values import (
    LONGEST_SHOWN,
    Field,
    common_length,
    is_plain,
    shown,
    shown_apart,
)

METHODS = ("getvalue()", "tolist()", "to_dict()")
# Of a long text, a script prints only this much on each side of the first difference.
WINDOW = 500


class Observation(NamedTuple):
    """`label` is for people; `code` is what a script prints."""

    label: str
    code: str
    was: str
    now: str


def observe(value: str, was: Any, now: Any, field: Field, amid_noise: bool = False) -> Observation:
    """Follows the field into `value` only until what is left is plain and short.

    `amid_noise` follows it to its end, since the parts beside it may vary from run to run.
    """
    label = code = value
    while True:
        if _kind(was) == _kind(now) == "iterator":
            was, now = (_known_items(side) for side in (was, now))
            count = max(BRIEF.drained, len(was[2]), len(now[2]))
            label, code = f"list({label})", f"[x for _, x in zip(range({count}), {code})]"
            if raised := _raised_while_drained(was, now):
                return Observation(label, f"len({code})", *raised)
        plain = not amid_noise and is_plain(was) and is_plain(now)
        if not field or (plain and max(len(shown(was)), len(shown(now))) < LONGEST_SHOWN // 2):
            break
        key, *rest = field
        field = tuple(rest)
        form = _accessor(was, key)
        label, code = form.replace("\0", label), form.replace("\0", code)
        was, now = (_part(side, key) for side in (was, now))
    return _whole(label, code, was, now)


def _known_items(iterator: Any) -> Any:
    items = iterator[2]
    return ["sequence", "list", items[:-1] if items[-1:] == [UNSEEN] else items]


def _kind(value: Any) -> str:
    return "scalar" if isinstance(value, str) else value[0]


def _raised_while_drained(was: Any, now: Any) -> tuple[str, str] | None:
    old, new = (
        side[2][-1] if side[2] and str(side[2][-1]).startswith("raises ") else None
        for side in (was, now)
    )
    return None if old == new else (old or shown(was), new or shown(now))


def _accessor(value: Any, key: Any) -> str:
    """With NUL where the value's own expression goes."""
    kind, name, parts = value
    if kind == "object":
        return f"\0.{key}" if key in METHODS or not key.endswith("()") else f"{key[:-2]}(\0)"
    if kind == "mapping":
        spelled = parts[key][0]
        is_literal = isinstance(spelled, str) and spelled[:1] in "'\"-0123456789"
        return f"\0[{spelled}]" if is_literal else f"list(\0.values())[{key}]"
    return f"\0[{key}]" if name in ("list", "tuple", "deque") else f"list(\0)[{key}]"


def _part(value: Any, key: Any) -> Any:
    if value[0] == "object":
        return value[2].get(key, "raises AttributeError")
    return value[2][key][1] if value[0] == "mapping" else value[2][key]


def _whole(label: str, code: str, was: Any, now: Any) -> Observation:
    old, new = shown_apart(was, now)
    if all(is_plain(side) or str(side).startswith("raises ") for side in (was, now)):
        start = common_length(was, now) - WINDOW
        window = f"[{start}:{start + 2 * WINDOW}]" if start > 0 else ""
        return Observation(label, f"repr({code}){window}", old, new)
    if _kind(was) != _kind(now) or _kind(was) == "scalar" or was[1] != now[1]:
        return Observation(label, f"type({code}).__name__", old, new)
    if _kind(was) == "set":
        return Observation(label, f"sorted(map(repr, {code}))", old, new)
    if len(was[2]) != len(now[2]):
        return Observation(f"len({label})", f"len({code})", str(len(was[2])), str(len(now[2])))
    return Observation(label, f"list({code})", old, new)

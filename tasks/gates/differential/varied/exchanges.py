"""Compares what an application exchanged with the outside on each side, and words a difference.

The guest's `boundary/observer.py` makes the lists. An exchange is one of these:

    {"kind": "http", "label": "GET /orders", "outcome": {"status": 200, "json": [], "headers": {}}}
    {"kind": "command", "label": "$ tool -v", "outcome": {"exit": 0, "stdout": ["1.0", ""]}}
    {"kind": "table", "label": "table orders", "outcome": {"rows": [{"id": 1}]}}

A response that is not JSON has the lines of its "text". A crash has only {"raises": "KeyError"}.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from patchgate.tasks.analysis.witness.values import show_both
from patchgate.tasks.gates.differential.comparing.new_members import (
    NEW_MEMBER,
    NewMembers,
    outranks,
)

Exchange = Mapping[str, Any]
Path = tuple[str | int, ...]

MISSING = object()
NO_MEMBERS = NewMembers([])
CATEGORIES = {"http": "response", "command": "output", "table": "database"}
ENDINGS = ("raises", "status", "exit")
LINES = ("text", "stdout")
FIRST_CLIENT_ERROR, FIRST_SERVER_ERROR = 400, 500
METHOD_NOT_ALLOWED = 405
NEW_OPTION = "new-option"
UNKNOWN_OPTION = re.compile(r"No such (option|command)|error: unrecognized arguments")
UNKNOWN_VALUE = re.compile(r"Invalid value for|error: argument .*: invalid choice")
MAX_LENGTH_SHOWN_WHOLE = 100
# This is an expression, so that a script needs no function for it. It gives [] for a missing part.
PICK = (
    "__import__('functools').reduce(lambda found, key: [part[key] for part in found"
    " if isinstance(part, dict) and key in part"
    " or isinstance(part, list) and key in range(len(part))], {path!r}, [{outcomes}])"
)


@dataclass(frozen=True)
class ExchangeDifference:
    """`GET /orders?limit=100` was `200`, and is now `400`."""

    call: str
    was: str
    now: str
    category: str
    shape: tuple[str, ...]
    """Differences of one shape tell the same story, whatever their inputs."""
    note: str
    """Why it does not block, as a key of `demotion.NOTES`. It is empty if it does."""
    code: str
    """What a script prints to show it: an expression over the variable `exchanges`."""

    @property
    def is_note(self) -> bool:
        return bool(self.note)


def find_difference(
    was: Sequence[Exchange],
    now: Sequence[Exchange],
    was_again: Sequence[Exchange],
    is_timing: Callable[[str, str], bool] = lambda was, now: False,
    new_members: NewMembers = NO_MEMBERS,
) -> ExchangeDifference | None:
    """Return the first difference that blocks, or else the first note.

    `was_again` is a second run of the base. What differs between the two is noise.
    """
    first_note = None
    for old, new, again, selector in _align(was, now, was_again):
        outcomes = new["outcome"], again["outcome"]
        for difference in compare_exchange(old, *outcomes, selector, new_members):
            if is_timing(difference.was, difference.now):
                continue
            if not difference.note:
                return difference
            if not first_note or outranks(difference.note, first_note.note):
                first_note = difference
            # The sides are in different states from here on.
            if difference.note in ("accident", NEW_OPTION):
                return first_note
    return first_note


def is_evidence(was: Sequence[Exchange], was_again: Sequence[Exchange]) -> bool:
    """Tell whether the base gave a steady answer, so that it means something if the sides agree."""
    return any(
        _describe_ending(old["outcome"]) == _describe_ending(again["outcome"])
        and not _has_crashed(old["outcome"])
        and old["outcome"].get("rows") != []
        for old, again, _, _ in _align(was, was_again, was_again)
    )


def list_lifted_refusals(was: Sequence[Exchange], now: Sequence[Exchange]) -> set[str]:
    """If the sides first differ in that a parser no longer refuses a value, return its message."""
    old, new = next((pair for pair in zip_longest(was, now) if pair[0] != pair[1]), (None, None))
    before, after = (one["outcome"].get("stdout", ()) if one else () for one in (old, new))
    return {line for line in before if UNKNOWN_VALUE.search(line) and line not in after}


def _align(*runs: Sequence[Exchange]) -> Iterator[tuple[Exchange, Exchange, Exchange, str]]:
    """Yield each exchange of all three runs, and an expression for a list that holds its outcome.

    A test stops at its first failed assertion. So the tables are compared only if every run made
    the same requests. A table that one side lacks is a change of schema, and not of behaviour.
    """
    events = [[one for one in run if one["kind"] != "table"] for run in runs]
    for index, (old, new, again) in enumerate(zip(*events, strict=False)):
        if old["label"] != new["label"] and old["label"] == again["label"]:
            return
        yield old, new, again, f"e['outcome'] for e in exchanges[{index}:{index + 1}]"
    if len({len(run) for run in events}) > 1:
        return
    old, new, again = ({one["label"]: one for one in run if one["kind"] == "table"} for run in runs)
    for label in old:
        if label in new and label in again:
            selector = f"e['outcome'] for e in exchanges if e['label'] == {label!r}"
            yield old[label], new[label], again[label], selector


def compare_exchange(
    exchange: Exchange,
    now: Mapping[str, Any],
    again: Mapping[str, Any],
    selector: str,
    new_members: NewMembers,
) -> Iterator[ExchangeDifference]:
    """Yield the differences between the exchange's outcome and `now`, apart from the noise."""
    was, label, kind = exchange["outcome"], exchange["label"], exchange["kind"]
    old_ending, new_ending = _describe_ending(was), _describe_ending(now)
    if old_ending != _describe_ending(again):
        return
    if old_ending != new_ending:
        code = f"[o.get(key) for o in [{selector}] for key in {ENDINGS!r}]"
        category = "exit-status" if kind == "command" else CATEGORIES[kind]
        note = _choose_note_for_ending(was, now)
        shape = (kind, old_ending, new_ending)
        yield ExchangeDifference(label, old_ending, new_ending, category, shape, note, code)
        return
    if _has_crashed(was):
        return
    noise = set(_find_paths(was, again))
    for path in _find_paths(was, now):
        old, new = _pick(was, path), _pick(now, path)
        is_new_column = kind == "table" and len(path) == 3 and MISSING in (old, new)
        if is_new_column or any(path[:end] in noise for end in range(len(path) + 1)):
            continue
        code = PICK.format(path=list(path), outcomes=selector)
        if any(noisy[: len(path)] == path for noisy in noise):
            code = f"[len(part) if isinstance(part, (list, dict)) else part for part in {code}]"
        shown = path if noise else _shorten(path, was, now)
        steps = (step for step in path if isinstance(step, str))
        if old is MISSING:
            is_member = new_members.explain_key(_pick(was, path[:-1]), path[-1])
        else:
            is_member = new_members.explain_json(old, new)
        yield ExchangeDifference(
            _name_part(label, shown),
            *show_both(_write(_pick(was, shown), shown), _write(_pick(now, shown), shown)),
            category=CATEGORIES[kind],
            shape=(kind, *steps, _describe_change(old, new)),
            note=_choose_note(was, now, path) or (NEW_MEMBER if is_member else ""),
            code=code,
        )


def _describe_ending(outcome: Mapping[str, Any]) -> str:
    if "raises" in outcome:
        return f"raises {outcome['raises']}"
    return f"exit {outcome['exit']}" if "exit" in outcome else str(outcome.get("status", ""))


def _has_crashed(outcome: Mapping[str, Any]) -> bool:
    return "raises" in outcome or outcome.get("status") == FIRST_SERVER_ERROR


def _choose_note_for_ending(was: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    """A command line with an option that the base lacks never worked, so it cannot have broken.

    Nor did a request with a method that the base lacks.
    """
    if _has_crashed(was):
        return "accident"
    if was.get("status") == METHOD_NOT_ALLOWED and now.get("status", 0) >= FIRST_CLIENT_ERROR:
        return NEW_OPTION
    lacks_option = was.get("exit") and any(map(UNKNOWN_OPTION.search, was["stdout"]))
    return NEW_OPTION if lacks_option else ""


def _choose_note(was: Mapping[str, Any], now: Mapping[str, Any], path: Path) -> str:
    if path[0] == "rows":
        old, new = (sorted(repr({**row, "id": 0}) for row in side["rows"]) for side in (was, now))
        return "renumbered" if old == new else ""
    is_refusal = was.get("status", 0) >= FIRST_CLIENT_ERROR or was.get("exit", 0) != 0
    if path[0] in LINES:
        is_help = any(line.strip().lower().startswith("usage:") for line in was.get("stdout", ()))
        return "message" if is_refusal or is_help else ""
    are_texts = all(isinstance(_pick(side, path), str) for side in (was, now))
    is_sentence = are_texts and " " in _pick(was, path) + _pick(now, path)
    return "message" if is_refusal and is_sentence and path[0] == "json" else ""


def _find_paths(was: Any, now: Any, path: Path = ()) -> Iterator[Path]:
    """Yield the innermost places that differ. The order of an object's keys is not one."""
    if isinstance(was, dict) and isinstance(now, dict):
        for key in {**was, **now}:
            yield from _find_paths(was.get(key, MISSING), now.get(key, MISSING), (*path, key))
    elif isinstance(was, list) and isinstance(now, list):
        if len(was) != len(now) and not (len(path) == 1 and path[0] in LINES):
            yield path
            return
        for index in range(max(len(was), len(now))):
            yield from _find_paths(_pick(was, (index,)), _pick(now, (index,)), (*path, index))
    elif was != now or type(was) is not type(now):
        yield path


def _pick(value: Any, path: Path) -> Any:
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return MISSING
    return value


def _shorten(path: Path, was: Any, now: Any) -> Path:
    """A reader prefers the whole body or table to one part of it, if it is short."""
    for end in range(2 if path[0] == "headers" else 1, len(path)):
        texts = (_write(_pick(side, path[:end]), path[:end]) for side in (was, now))
        if all(len(text) <= MAX_LENGTH_SHOWN_WHOLE for text in texts):
            return path[:end]
    return path


def _write(value: Any, path: Path) -> str:
    if value is MISSING:
        return "missing"
    if path[0] in LINES:
        return repr("\n".join(value) if isinstance(value, list) else value)
    return json.dumps(value, ensure_ascii=False)


def _name_part(label: str, path: Path) -> str:
    part, *steps = path
    if not steps:
        return label
    if part in LINES:
        return f"{label}, line {int(steps[0]) + 1}"
    if part == "headers":
        return f"{label}, header {steps[0]}"
    return f"{label}, {part}" + "".join(f"[{json.dumps(step)}]" for step in steps)


def _describe_change(old: Any, new: Any) -> str:
    if MISSING in (old, new):
        return "added" if old is MISSING else "removed"
    if isinstance(old, list) and isinstance(new, list):
        return "longer" if len(new) > len(old) else "shorter"
    return "value" if type(old) is type(new) else "type"

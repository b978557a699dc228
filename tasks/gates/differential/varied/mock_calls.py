"""Compares what each side asked of a test's mocks, and words a difference.

A mock takes any call, so its test passes whatever the code sends. But one request can be spelled
in many ways, and so only these count: another value in the same place, an option that is simply
left out, a command that is given more or less often, and a coroutine that is no longer awaited.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NotRequired, TypedDict

from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.slice.project import looks_private
from patchgate.tasks.analysis.witness.values import show_both
from patchgate.tasks.gates.differential.varied.exchanges import PICK, ExchangeDifference, Path

CATEGORY = "side-effect"
NOT_DATA = "..."
LEFT_OUT = object()
IMPLIED = (("mode", "r"), ("mode", "rt"), ("content-type", "application/json"))
"""These options mostly repeat a default, and linters take them out."""


class Mocked(TypedDict):
    """What the guest's `boundary/mocks.py` saw of one mock."""

    calls: list[dict[str, Any]]
    """The arguments of each call, by keyword or by position."""
    commands: int
    """How many of the calls were made only for their effect."""
    is_awaited: NotRequired[bool]


Mocks = Mapping[str, Mocked]


def find_difference(
    was: Mocks, now: Mocks, was_again: Mocks, patch_slice: Slice
) -> ExchangeDifference | None:
    """Return the first difference that blocks, or else the first note."""
    # Code that calls a new method may ask for the same in another way, as with `executemany`.
    may_be_replaced = not now.keys() <= was.keys()
    found = []
    for name, old in was.items():
        if old == was_again.get(name) and not _may_have_changed_too(name, patch_slice):
            if name in now:
                found += _compare_calls(name, old, now[name], may_be_replaced)
            elif old["commands"] and "." in name and not may_be_replaced:
                found.append(_describe_count(name, len(old["calls"]), 0))
    return min(found, key=lambda difference: difference.is_note, default=None)


def _may_have_changed_too(name: str, patch_slice: Slice) -> bool:
    """The mock may stand for a function of the project that has changed along with its callers.

    A mere method of the same name is mostly another class's, unless its parameters have changed.
    """
    holder, _, member = name.rpartition(".")
    for change in patch_slice.changes:
        symbol, old, new = change.symbol, change.old, change.new
        called_as = symbol.owner if symbol.member == "__init__" else symbol.member
        is_reshaped = not (old and new) or old.parameters != new.parameters
        if member == called_as and (is_reshaped or not holder):
            return True
    return looks_private(name)


def _compare_calls(
    name: str, old: Mocked, new: Mocked, may_be_replaced: bool
) -> Iterator[ExchangeDifference]:
    before, after = old["calls"], new["calls"]
    if old.get("is_awaited") and not new.get("is_awaited"):
        yield _make_difference(_name_call(name), "awaited", "never awaited", (name,))
    elif len(before) != len(after):
        are_commands = old["commands"] == len(before) and new["commands"] == len(after)
        if are_commands and (len(after) > len(before) or not may_be_replaced):
            yield _describe_count(name, len(before), len(after))
    elif sorted(map(json.dumps, before)) != sorted(map(json.dumps, after)):
        for index, (first, second) in enumerate(zip(before, after, strict=True)):
            if [*filter(str.isdigit, first)] == [*filter(str.isdigit, second)]:
                for path, was, now in _find_other_values(first, second, ()):
                    yield _describe_value(name, index, path, was, now)


def _find_other_values(was: Any, now: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
    if isinstance(was, dict) and isinstance(now, dict):
        # An option that takes another's place is mostly its synonym, as `text` is in `subprocess`.
        is_respelled = not now.keys() <= was.keys()
        for key, value in was.items():
            if key in now or (isinstance(value, dict) and not is_respelled):
                yield from _find_other_values(value, now.get(key, {}), (*path, key))
            elif value and not is_respelled and (key.lower(), value) not in IMPLIED:
                yield (*path, key), value, LEFT_OUT
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for index, pair in enumerate(zip(was, now, strict=True)):
            yield from _find_other_values(*pair, (*path, index))
    elif was != now and NOT_DATA not in (was, now):
        yield path, was, now


def _describe_value(name: str, index: int, path: Path, was: Any, now: Any) -> ExchangeDifference:
    slot, *within = path
    argument = f"argument {int(slot) + 1 if str(slot).isdigit() else slot}"
    call = argument + "".join(f"[{step!r}]" for step in within) + f" of {_name_call(name)}"
    texts = show_both(repr(was), "left out" if now is LEFT_OUT else repr(now))
    is_sentence = all(isinstance(one, str) and " " in one.strip() for one in (was, now))
    place = (name, "calls", index, *path)
    return _make_difference(call, *texts, place, note="message" if is_sentence else "")


def _describe_count(name: str, was: int, now: int) -> ExchangeDifference:
    words = {0: "never called", 1: "called once", 2: "called twice"}
    before, after = (words.get(count, f"called {count} times") for count in (was, now))
    return _make_difference(_name_call(name), before, after, (name, "commands"))


def _name_call(name: str) -> str:
    """A mock that the test gave no name calls itself "mock"."""
    return f"{name}(...)" if name.partition(".")[0] == "mock" else f"the mocked {name}(...)"


def _make_difference(
    call: str, was: str, now: str, place: Path, note: str = ""
) -> ExchangeDifference:
    code = PICK.format(path=list(place), outcomes="mocks.take()")
    return ExchangeDifference(call, was, now, CATEGORY, ("mock", str(place[0])), note, code)

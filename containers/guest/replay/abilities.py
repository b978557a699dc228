"""Tries whether a result hashes, compares, copies and pickles, and keeps what it wraps.

A witness's script may carry this file.
"""

from __future__ import annotations

import copy
import io
import pickle
import types
from collections.abc import Callable, Collection
from typing import Any

MAX_COPIED_OBJECTS = 500
MAX_PICKLED_BYTES = 60_000
MAX_SEARCH_DEPTH = 3
MAX_SEARCHED_ITEMS = 4


class TooLargeToTry(Exception):
    pass


class _BoundedMemo(dict):
    def __setitem__(self, key: Any, value: Any) -> None:
        if len(self) > MAX_COPIED_OBJECTS:
            raise TooLargeToTry
        super().__setitem__(key, value)


class _BoundedFile(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > MAX_PICKLED_BYTES:
            raise TooLargeToTry
        return super().write(data)


def _pickles(value: Any) -> bool:
    file = _BoundedFile()
    pickle.dump(value, file)
    return type(pickle.loads(file.getvalue())) is type(value)


ABILITY_TRIALS: dict[str, Callable[[Any], Any]] = {
    "can be hashed": lambda value: hash(value) is not None,
    "can be copied": lambda value: type(copy.copy(value)) is type(value),
    "can be deep-copied": lambda value: type(copy.deepcopy(value, _BoundedMemo())) is type(value),
    "can be pickled": _pickles,
    "equals its copy": lambda value: value == copy.copy(value),
    "hashes like its copy": lambda value: hash(value) == hash(copy.copy(value)),
    "can be ordered": lambda value: (value < value) is not None,
}
OF_AN_ERROR = ("can be pickled",)
"""An error has to be pickled in order to leave a worker process."""


class Abilities:
    def __init__(self, packages: Collection[str]) -> None:
        self._packages = packages
        self._known: dict[tuple[type, ...], dict[str, bool]] = {}

    def of(self, result: Any) -> dict[str, bool]:
        """Try the result, or else the first of the project's objects that it holds."""
        if type(result) is types.FunctionType:
            return self._try_wrapper(result)
        value = self._first_object(result, MAX_SEARCH_DEPTH)
        # The end of a copy's life could close what the original still needs.
        if value is None or hasattr(type(value), "__del__"):
            return {}
        # Copying costs more than most calls, and depends on little but the types involved.
        stored = object.__getattribute__(value, "__dict__") if type(value).__dictoffset__ else {}
        shape = (type(value), *map(type, stored.values()))
        if shape not in self._known:
            self._known[shape] = _try_abilities(value)
        return self._known[shape]

    def _try_wrapper(self, function: types.FunctionType) -> dict[str, bool]:
        """A decorator may also hand back the function that it was given, which wraps nothing."""
        package, code = str(function.__globals__.get("__name__")).split(".")[0], function.__code__
        if package not in self._packages or not code.co_freevars:
            return {}
        is_named = hasattr(function, "__wrapped__") or function.__name__ != code.co_name
        return {"can be told by the name of what it wraps": is_named}

    def _first_object(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in (list, tuple, dict):
            items = value.values() if kind is dict else value
            for _, item in zip(range(MAX_SEARCHED_ITEMS if depth else 0), items):
                if (found := self._first_object(item, depth - 1)) is not None:
                    return found
            return None
        is_ours = str(kind.__module__).partition(".")[0] in self._packages
        return value if is_ours and not issubclass(kind, type) else None


def _try_abilities(value: Any) -> dict[str, bool]:
    answers = {}
    for ability in OF_AN_ERROR if isinstance(value, BaseException) else ABILITY_TRIALS:
        try:
            answers[ability] = bool(ABILITY_TRIALS[ability](value))
        except TooLargeToTry:
            continue
        except Exception:
            answers[ability] = False
    return answers

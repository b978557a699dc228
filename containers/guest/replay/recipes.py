"""Writes a live value as a recipe: literals, names and constructor calls that make it again.

A recipe is `[kind, value, parts]`; the host's `recipes.Node` lists the kinds.
"""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import datetime
import enum
import functools
import inspect
import io
import pathlib
import re
import sys
import types
from collections.abc import Callable, Collection
from typing import Any

from .lambdas import lambda_source

Recipe = list[Any]
MAX_PARTS = 400
MAX_TEXT_LENGTH = 20_000
BY_TEXT = {"decimal:Decimal", "fractions:Fraction", "uuid:UUID", "zoneinfo:ZoneInfo"}
BY_TEXT |= {f"ipaddress:IPv{n}{kind}" for n in (4, 6) for kind in ("Address", "Network")}
PLAIN_ITERATORS = tuple(type(iter(kind)) for kind in ([], (), "", "é", b"", range(0)))


_signature = functools.lru_cache(maxsize=256)(inspect.signature)


class NoRecipe(Exception):
    pass


def literal(value: Any) -> Recipe:
    return ["literal", ascii(value), []]


def reference(module: str, name: str) -> Recipe:
    return ["name", f"{module}:{name}", []]


class Recipes:
    """`known` gives the recipe of an object whose origin is on record, or None."""

    def __init__(
        self, packages: Collection[str], known: Callable[[Any], Recipe | None] = lambda _: None
    ) -> None:
        self._packages = set(packages)
        self._known = known
        self._parts_left = 0
        self._globals: dict[int, tuple[str, str]] = {}
        self._modules_read = 0

    def attempt(self, value: Any) -> Recipe | None:
        """Return the value's recipe, or None if it has none or is too large."""
        self._parts_left = MAX_PARTS
        try:
            return self._write(value)
        except Exception:
            return None

    def is_ours(self, thing: Any) -> bool:
        """A package may hold its own tests, but their classes are no part of the product."""
        module = str(getattr(thing, "__module__", ""))
        if module.partition(".")[0] not in self._packages:
            return False
        return not (".test" in module and _is_a_test_case(thing))

    def nearest_class(self, kind: type) -> Recipe | None:
        """Name the class, or for one that a test defines, its nearest ancestor in the project."""
        named = (self._write_import(owner) for owner in kind.__mro__ if self.is_ours(owner))
        return next(filter(None, named), None)

    def _write(self, value: Any) -> Recipe:
        kind = type(value)
        self._parts_left -= 1
        if self._parts_left < 0 or value is inspect.Parameter.empty:
            raise NoRecipe
        if value is None or kind in (bool, int, float, complex, str, bytes):
            if isinstance(value, (str, bytes)) and len(value) > MAX_TEXT_LENGTH:
                raise NoRecipe
            return literal(value)
        if kind in (list, tuple):
            return [kind.__name__, None, [self._write(item) for item in value]]
        if kind in (set, frozenset):
            return [kind.__name__, None, sorted(map(self._write, value), key=repr)]
        if kind is dict:
            pairs = [["pair", None, [self._write(k), self._write(v)]] for k, v in value.items()]
            return ["dict", None, pairs]
        for way in (
            self._known,
            self._write_by_name,
            self._write_standard_type,
            self.write_global,
            self._write_constructor_call,
        ):
            recipe = way(value)
            if recipe:
                return recipe
        raise NoRecipe

    def _write_call(self, callee: Recipe | str, /, *arguments: Any, **keywords: Any) -> Recipe:
        function = reference(*callee.split(":")) if isinstance(callee, str) else callee
        named = [["keyword", name, [self._write(value)]] for name, value in keywords.items()]
        return ["call", None, [function, *map(self._write, arguments), *named]]

    def _write_by_name(self, value: Any) -> Recipe | None:
        if isinstance(value, enum.Enum):
            owner = self._write_import(type(value))
            named = value.name in type(value).__members__
            if owner and named:
                return ["attribute", value.name, [owner]]
            return owner and self._write_call(owner, value.value)
        if isinstance(value, type) or inspect.isroutine(value):
            source = isinstance(value, types.FunctionType) and lambda_source(value)
            return self._write_import(value) or (["code", source, []] if source else None)
        return None

    def _write_import(self, thing: Any) -> Recipe | None:
        name = getattr(thing, "__qualname__", "<")
        owner = getattr(thing, "__objclass__", thing)
        module = str(getattr(owner, "__module__", ""))
        found: Any = sys.modules.get(module)
        for part in name.split("."):
            found = getattr(found, part, None)
        place = getattr(sys.modules.get(module), "__file__", None) or sys.base_prefix
        is_library = place.startswith(sys.base_prefix) or "site-packages" in place
        if found is not thing or not (self.is_ours(thing) or is_library) or "pytest" in module:
            return None
        return reference({"_operator": "operator", "_io": "io"}.get(module, module), name)

    def _write_standard_type(self, value: Any) -> Recipe | None:
        kind = type(value)
        key = f"{kind.__module__}:{kind.__qualname__}"
        if key in BY_TEXT:
            return self._write_call(key, str(value))
        if issubclass(kind, pathlib.PurePath) and kind.__module__.startswith("pathlib"):
            name = "Path" if isinstance(value, pathlib.Path) else kind.__name__
            return self._write_call(f"pathlib:{name}", str(value))
        if kind is re.Pattern:
            flags = value.flags & ~re.UNICODE
            return self._write_call("re:compile", value.pattern, *([int(flags)] if flags else []))
        if kind in (range, slice):
            step = [] if value.step in (1, None) else [value.step]
            return self._write_call(key, value.start, value.stop, *step)
        if kind in (io.StringIO, io.BytesIO):
            return self._write_call(f"io:{kind.__name__}", value.getvalue())
        if kind is bytearray:
            return self._write_call(key, bytes(value))
        if kind in (collections.OrderedDict, collections.Counter):
            return self._write_call(key, dict(value))
        if kind is collections.defaultdict:
            return self._write_call(key, value.default_factory, dict(value))
        if kind is collections.deque:
            limit = [] if value.maxlen is None else [value.maxlen]
            return self._write_call(key, list(value), *limit)
        if kind is types.SimpleNamespace:
            return self._write_call(key, **vars(value))
        if kind in PLAIN_ITERATORS:
            _, (items,), *position = value.__reduce__()
            return self._write_call("builtins:iter", items[(position or [0])[0] :])
        if key == "numpy:ndarray":
            return self._write_call("numpy:array", value.tolist(), dtype=str(value.dtype))
        return self._write_date_or_time(value)

    def _write_date_or_time(self, value: Any) -> Recipe | None:
        if isinstance(value, datetime.timedelta):
            fields = {name: getattr(value, name) for name in ("days", "seconds", "microseconds")}
            return self._write_call("datetime:timedelta", **{k: v for k, v in fields.items() if v})
        if value is datetime.timezone.utc:
            return reference("datetime", "timezone.utc")
        if isinstance(value, datetime.timezone):
            return self._write_call("datetime:timezone", value.utcoffset(None))
        if self.is_ours(type(value)) or not isinstance(value, (datetime.date, datetime.time)):
            return None
        day = [value.year, value.month, value.day] if isinstance(value, datetime.date) else []
        if not isinstance(value, (datetime.datetime, datetime.time)):
            return self._write_call("datetime:date", *day)
        clock = [value.hour, value.minute, value.second]
        if value.microsecond:
            clock.append(value.microsecond)
        zone = {"tzinfo": value.tzinfo} if value.tzinfo else {}
        return self._write_call(
            "datetime:datetime" if day else "datetime:time", *day, *clock, **zone
        )

    def write_global(self, value: Any) -> Recipe | None:
        """Name a sentinel or singleton that a module of the project names."""
        if not self.is_ours(type(value)) and type(value) is not object:
            return None
        if self._modules_read != len(sys.modules):
            self._modules_read, self._globals = len(sys.modules), {}
            for name, module in list(sys.modules.items()):
                if name.partition(".")[0] in self._packages and ".test" not in name:
                    for key, item in list(vars(module).items()):
                        self._globals.setdefault(id(item), (name, key))
        name, key = self._globals.get(id(value), ("", ""))
        is_still_there = name in sys.modules and vars(sys.modules[name]).get(key) is value
        return reference(name, key) if is_still_there else None

    def _write_constructor_call(self, value: Any) -> Recipe | None:
        """Write a constructor call whose arguments the object still holds under their own names."""
        kind = type(value)
        callee = self._write_import(kind)
        if isinstance(value, BaseException):
            return callee and self._write_call(callee, *value.args)
        if callee is None or not (self.is_ours(kind) or dataclasses.is_dataclass(kind)):
            return callee and self._write_by_reduce(value)
        arguments = {}
        for name, parameter in _signature(kind).parameters.items():
            held = [getattr(value, key) for key in (name, f"_{name}") if hasattr(value, key)]
            if held and held[0] is not parameter.default:
                arguments[name] = held[0]
            elif not held and parameter.default is parameter.empty:
                return None
        return self._write_call(callee, **arguments)

    def _write_by_reduce(self, value: Any) -> Recipe | None:
        with contextlib.suppress(TypeError, ValueError):
            function, arguments, *state = value.__reduce__()
            callee = self._write_import(function)
            if callee and not any(state) and not callee[1].startswith("copyreg"):
                return self._write_call(callee, *arguments)
        return None


def _is_a_test_case(thing: Any) -> bool:
    """One that a package offers to its users' tests has no tests of its own."""
    owners = thing.__mro__ if isinstance(thing, type) else ()
    is_a_case = any(owner.__module__ == "unittest.case" for owner in owners)
    return is_a_case and any(name.startswith("test") for owner in owners for name in vars(owner))

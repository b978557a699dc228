"""Turns a value into JSON by type and structure, never through the project's __eq__ or __repr__.

A scalar becomes its source text. Anything else is `[kind, type name, parts]`, where parts is a
list, or for an object a dict. A witness's script may carry this file.
"""

from __future__ import annotations

import collections
import enum
import functools
import hashlib
import itertools
import json
import re
import types
from collections.abc import Collection, Iterator, Mapping
from typing import Any

UNSEEN = "..."
MOST_PARTS = 800
MOST_ITEMS = 200
MOST_DRAINED = 100
DEEPEST = 12
LONGEST_TEXT = 3000
ADDRESS = re.compile(r"(?: at|\bid=) ?'?(?:0x[0-9a-fA-F]{6,}|\d{9,})'?")
SCALARS = (int, float, complex, str, bytes)
SEQUENCES = (list, tuple, collections.deque)
VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
PROPERTIES = (property, functools.cached_property)


class Encoder:
    """`packages` are the project's top-level names; `masks` maps varying text to fixed text."""

    def __init__(self, packages: Collection[str], masks: Mapping[str, str] | None = None) -> None:
        self._packages = set(packages)
        self._masks = dict(masks or {})
        self._members: dict[type, tuple[list[str], list[str]]] = {}
        self._open: list[int] = []
        self._parts_left = 0
        self._active = self._drain = False

    def encode(self, value: Any, active: bool = False, drain: bool = False) -> Any:
        """`active` may run the project's properties and loops; `drain` uses up iterators."""
        self._parts_left, self._active, self._drain = MOST_PARTS, active, drain
        self._open.clear()
        return self._encode(value)

    def text(self, text: str) -> str:
        for varying, fixed in self._masks.items():
            if varying in text:
                text = text.replace(varying, fixed)
        if " at 0x" in text or "id=" in text:
            text = ADDRESS.sub("", text)
        if len(text) > LONGEST_TEXT:
            digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]
            return f"{text[:LONGEST_TEXT]}... ({len(text)} characters, {digest})"
        return text

    def _encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in SCALARS or value is None or kind is bool:
            return self._scalar(value, kind)
        self._parts_left -= 1
        if self._parts_left < 0 or len(self._open) > DEEPEST:
            return UNSEEN
        if id(value) in self._open:
            return "<cycle>"
        self._open.append(id(value))
        try:
            return self._compound(value, kind)
        finally:
            self._open.pop()

    def _scalar(self, value: Any, kind: Any) -> str:
        if kind is str or kind is bytes:
            return self.text(kind.__repr__(value))
        if kind is int and int.bit_length(value) > 4000:
            return self.text(hex(value))
        return kind.__repr__(value)

    def _compound(self, value: Any, kind: type) -> Any:
        if kind in SEQUENCES or kind in VIEWS:
            return ["sequence", kind.__name__, self._items(value)]
        if kind is dict:
            return ["mapping", "dict", self._pairs(value.items())]
        if kind is set or kind is frozenset:
            return ["set", kind.__name__, self._unordered(value)]
        if issubclass(kind, type):
            return f"<class {_name(value)}>"
        if issubclass(kind, enum.Enum):
            return f"{_name(kind)}.{value._name_ or self._encode(value._value_)}"
        if kind is types.ModuleType:
            return "<module>"
        if any("__call__" in vars(owner) for owner in kind.__mro__) and not self.is_ours(kind):
            return "<function>"
        if hasattr(kind, "getvalue") and not self.is_ours(kind):
            return ["object", kind.__name__, {"getvalue()": self._try(value.getvalue)}]
        if hasattr(kind, "__next__") and (self._drain or not self.is_ours(kind)):
            return ["iterator", "iterator", self._drained(value)] if self._drain else "<iterator>"
        containers = (*SEQUENCES, dict, set, frozenset, BaseException, types.SimpleNamespace)
        if self.is_ours(kind) or issubclass(kind, containers):
            return ["object", _name(kind), self._fields(value, kind)]
        if hasattr(kind, "tolist") and hasattr(kind, "shape"):
            parts = {"tolist()": self._try(value.tolist), "shape": self._encode(value.shape)}
            return ["object", kind.__name__, parts]
        if kind.__repr__ is object.__repr__:
            return f"<{kind.__name__}>"
        try:
            return self.text(repr(value))
        except Exception:
            return f"<{kind.__name__}>"

    def _items(self, items: Any) -> list[Any]:
        taken = list(itertools.islice(items, MOST_ITEMS + 1))
        encoded = [self._encode(item) for item in taken[:MOST_ITEMS]]
        if len(taken) > MOST_ITEMS:
            rest = list(itertools.islice(items, MOST_ITEMS, None))
            plain = [item if type(item) in SCALARS else None for item in rest]
            digest = hashlib.sha256(ascii(plain).encode()).hexdigest()[:12]
            encoded.append(f"<{len(rest)} more, {digest}>")
        return encoded

    def _pairs(self, pairs: Any) -> list[Any]:
        taken = itertools.islice(pairs, MOST_PARTS)
        return [[self._encode(key), self._encode(item)] for key, item in list(taken)]

    def _unordered(self, items: Any) -> list[Any]:
        # Each member gets the same allowance, or the order of iteration would show.
        left = self._parts_left
        encoded = []
        for item in list(items):
            self._parts_left = min(left, 40)
            encoded.append(self._encode(item))
        self._parts_left = left - len(encoded)
        return sorted(encoded, key=json.dumps)[:MOST_PARTS]

    def _drained(self, iterator: Iterator[Any]) -> list[Any]:
        items = []
        try:
            for item in itertools.islice(iterator, MOST_DRAINED):
                items.append(self._encode(item))
        except Exception as error:
            items.append(f"raises {type(error).__name__}")
        return items

    def _fields(self, value: Any, kind: type) -> dict[str, Any]:
        fields = self._contents(value, kind)
        stored, computed = self._public_members(kind)
        try:
            own = list(object.__getattribute__(value, "__dict__"))
        except AttributeError:
            own = []
        names = {n for n in own if type(n) is str and n.isidentifier() and not n.startswith("_")}
        names = (names - set(computed)) | set(stored) | set(computed if self._active else ())
        drain, self._drain = self._drain, False
        for name in sorted(names):
            fields[name] = self._try(getattr, value, name)
        if self._active and len(self._open) == 1:
            fields.update(self._shown(value, kind))
        self._drain = drain
        return fields

    def _contents(self, value: Any, kind: type) -> dict[str, Any]:
        """What a subclass of a built-in type holds, read past any override."""
        if issubclass(kind, dict):
            items = (
                collections.OrderedDict.items
                if issubclass(kind, collections.OrderedDict)
                else dict.items
            )
            return {"dict()": ["mapping", "dict", self._pairs(items(value))]}
        if issubclass(kind, (set, frozenset)):
            members = (set if issubclass(kind, set) else frozenset).__iter__(value)
            return {"set()": ["set", "set", self._unordered(members)]}
        for builtin in SEQUENCES:
            if issubclass(kind, builtin):
                return {"list()": ["sequence", "list", self._items(list(builtin.__iter__(value)))]}
        for scalar in SCALARS:
            if issubclass(kind, scalar):
                return {f"{scalar.__name__}()": self._scalar(value, scalar)}
        return {}

    def _shown(self, value: Any, kind: type) -> dict[str, Any]:
        """What the outermost object shows through the protocols that the project gave it."""
        shown = {}
        if self._defines(kind, "__len__"):
            shown["len()"] = self._try(len, value)
        if self._defines(kind, "__str__") and not issubclass(kind, BaseException):
            shown["str()"] = self._try(str, value)
        if self._defines(kind, "__next__"):
            shown["next()"] = self._try(next, value)
        elif self._defines(kind, "__iter__"):
            shown["list()"] = self._try(lambda: list(itertools.islice(value, MOST_DRAINED)))
            if isinstance(value, Mapping):
                shown["dict()"] = self._try(lambda: {key: value[key] for key in list(value)})
        return shown

    def _try(self, function: Any, *arguments: Any) -> Any:
        try:
            value = function(*arguments)
        except Exception as error:
            return f"raises {type(error).__name__}"
        return self._encode(value)

    def _public_members(self, kind: type) -> tuple[list[str], list[str]]:
        """Slots and tuple fields, then properties."""
        if kind not in self._members:
            stored: list[str] = (
                list(getattr(kind, "_fields", [])) if issubclass(kind, tuple) else []
            )
            computed = []
            for owner in filter(self._is_own_class, kind.__mro__):
                for name, member in vars(owner).items():
                    if not name.startswith("_"):
                        if isinstance(member, PROPERTIES):
                            computed.append(name)
                        elif isinstance(member, types.MemberDescriptorType):
                            stored.append(name)
            self._members[kind] = (stored, computed)
        return self._members[kind]

    def _defines(self, kind: type, name: str) -> bool:
        return any(name in vars(owner) for owner in kind.__mro__ if self._is_own_class(owner))

    def is_ours(self, kind: type) -> bool:
        return any(map(self._is_own_class, kind.__mro__))

    def _is_own_class(self, kind: type) -> bool:
        return str(kind.__module__).partition(".")[0] in self._packages


def _name(kind: type) -> str:
    """Without its module, so that a class may move; a private one may also be renamed."""
    name = kind.__name__
    ours_to_rename = name.startswith("_") or "<locals>" in kind.__qualname__
    return "object" if ours_to_rename else name

"""Turns a value into JSON by type and structure, never through the project's __eq__ or __repr__.

A scalar becomes its source text. Anything else is `[kind, type name, parts]`, where parts is a
list, or for an object a dict. What lies past the limits becomes a digest. A witness's script may
carry this file.
"""

from __future__ import annotations

import collections
import enum
import functools
import hashlib
import itertools
import json
import re
import time
import types
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from .digests import DIGEST_MARK, MAX_DIGESTED_BYTES, Digester
from .library_values import list_library_parts, read_library_part


class Limits(NamedTuple):
    """How much of one value is spelled out."""

    parts: int
    """Containers and objects, in all."""
    items: int
    """Items of one sequence."""
    drained: int
    """Items of one iterator."""
    depth: int
    text: int
    """Characters of one scalar."""


# Stands for a part that was not looked at, and which therefore matches anything.
UNSEEN = "..."
# This stands for a part that is the very object which holds it.
CYCLE = "<cycle>"
# An object has this field if it can make attributes on demand, so that none is surely missing.
ANY_OTHER_NAME = "*"
# This field holds the attributes of an object's class, since one that moves there is not gone.
OF_THE_CLASS = "^"
MAX_DRAINED = 10_000
BRIEF = Limits(parts=800, items=200, drained=100, depth=12, text=3000)
IN_FULL = Limits(parts=100_000, items=200_000, drained=MAX_DRAINED, depth=100, text=4_000_000)
MAX_NESTED_PROPERTIES = 2
"""Properties can make new objects without end, as `parent` or `inverse` do."""
MAX_PARTS_PER_MEMBER = 40
MAX_DIGESTED_PARTS = 10_000
# Once a generator has seemed endless this often, it is no longer followed so far.
MAX_ENDLESS_DRAINS = 2
MAX_DRAINED_IF_ENDLESS = 500
ITEMS_PER_CLOCK_CHECK = 50
ADDRESS = re.compile(r"(?: at|\bid=) ?'?(?:0x[0-9a-fA-F]{6,}|\d{9,})'?")
LINE_END = r"(?:\n|\\n)"
OWN_FRAME = re.compile(rf'  File "<project>[^"]*", line \d+, .*?{LINE_END}(    .*?{LINE_END})*')
"""A traceback quotes the project's source, so it would differ after any edit."""
PYTEST_FOLDER = re.compile(r"pytest-of-[^/]+/pytest-\d+")
SANDBOX_FOLDER = re.compile(r"\bpatchgate-[a-z0-9_]{8}\b")
"""A sandbox without isolation lies in such a folder, and code may take its path apart."""
SCALARS = (int, float, complex, str, bytes)
PLAIN_DEFAULTS = (*SCALARS, bool, type(None))
SEQUENCES = (list, tuple, collections.deque)
VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
PROPERTIES = (property, functools.cached_property)
METHODS = (types.FunctionType, classmethod, staticmethod, type)


class Encoder:
    """`packages` are the project's top-level names; `masks` maps varying text to fixed text.

    The attributes in `internals` are left out, like those whose names begin with an underscore.
    """

    def __init__(
        self,
        packages: Collection[str],
        masks: Mapping[str, str] | None = None,
        internals: Collection[str] = (),
    ) -> None:
        self._internals = set(internals)
        self._packages = set(packages)
        self._masks = dict(masks or {})
        self._members: dict[type, tuple[list[str], list[str]]] = {}
        self._class_attributes: dict[type, dict[str, str]] = {}
        self._open: list[int] = []
        """The ids of the values that are being encoded, from the outermost inward."""
        self._parts_left = self._digested_parts_left = self._properties_open = 0
        self._active = self._drain = self._is_digesting = False
        self._times_endless: collections.Counter[Any] = collections.Counter()
        self._times_slow: collections.Counter[Any] = collections.Counter()
        self._digester = Digester(self._describe_for_digest)
        self.limits = BRIEF
        self.seconds_to_drain = float("inf")
        self.is_inspecting = False
        """True while the project's code runs only because an object is being looked at."""
        self.forget_draining()

    def forget_draining(self) -> None:
        self.items_drained = 0
        self.left_undrained = False
        self.error_while_draining: Exception | None = None

    def encode(self, value: Any, active: bool = False, drain: bool = False) -> Any:
        """`active` may run the project's properties and loops; `drain` uses up iterators."""
        self._parts_left, self._active, self._drain = self.limits.parts, active, drain
        self._digested_parts_left, self._properties_open = MAX_DIGESTED_PARTS, 0
        self._is_digesting = self.is_inspecting = False
        self._digester.bytes_left = MAX_DIGESTED_BYTES
        self._open.clear()
        return self._encode(value)

    def mask(self, text: str) -> str:
        """Replace what varies from run to run, such as addresses and temporary folders."""
        for varying, fixed in self._masks.items():
            if varying in text:
                text = text.replace(varying, fixed)
        if " at 0x" in text or "id=" in text:
            text = ADDRESS.sub("", text)
        if 'File "<project>' in text:
            text = OWN_FRAME.sub("", text)
        if "patchgate-" in text:
            text = SANDBOX_FOLDER.sub("patchgate", text)
        if "pytest-of-" in text:
            text = PYTEST_FOLDER.sub("pytest", text)
        return text

    def text(self, text: str) -> str:
        text = self.mask(text)
        if len(text) > self.limits.text:
            digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]
            return f"{text[: self.limits.text]}{DIGEST_MARK}{digest}"
        return text

    def _encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in SCALARS or value is None or kind is bool:
            return self._encode_scalar(value, kind)
        self._parts_left -= 1
        if id(value) in self._open:
            # This far down, it says only which of several equal objects a property handed back.
            return UNSEEN if self._properties_open > 1 else CYCLE
        if self._parts_left < 0 or len(self._open) > self.limits.depth:
            return UNSEEN if self._properties_open > 1 else self._digest(value)
        self._open.append(id(value))
        try:
            return self._encode_compound(value, kind)
        finally:
            self._open.pop()

    def _digest(self, value: Any) -> str:
        return self._digester.digest(value) if self._digester.bytes_left > 0 else UNSEEN

    def _describe_for_digest(self, value: Any) -> str:
        """Return a short text for an object that the digester meets among built-in data.

        Each such object gets a few parts, which are taken from an allowance for the whole value.
        """
        if id(value) in self._open:
            return CYCLE
        if self._digested_parts_left <= 0:
            return UNSEEN
        before = self._parts_left, self._active, self._is_digesting, self.limits
        self._digested_parts_left -= 1
        self._parts_left = MAX_PARTS_PER_MEMBER
        self._active = self._active and not self._is_digesting
        self._is_digesting = True
        self.limits = self.limits._replace(depth=len(self._open) + BRIEF.depth)
        try:
            return str(self._encode(value))
        finally:
            self._digested_parts_left -= MAX_PARTS_PER_MEMBER - 1 - max(self._parts_left, 0)
            self._parts_left, self._active, self._is_digesting, self.limits = before

    def _encode_scalar(self, value: Any, kind: Any) -> str:
        if kind is str or kind is bytes:
            return self.text(kind.__repr__(value))
        if kind is int and int.bit_length(value) > 4000:
            return self.text(hex(value))
        return kind.__repr__(value)

    def _encode_compound(self, value: Any, kind: type) -> Any:
        if kind in SEQUENCES or kind in VIEWS:
            return ["sequence", kind.__name__, self._encode_items(value)]
        if kind is dict:
            return ["mapping", "dict", self._encode_pairs(value.items())]
        if kind is set or kind is frozenset:
            return ["set", kind.__name__, self._encode_unordered(value)]
        if issubclass(kind, type):
            return f"<class {_name(value)}>"
        if issubclass(kind, enum.Enum):
            return f"{_name(kind)}.{value._name_ or self._encode(value._value_)}"
        if kind is types.ModuleType:
            return "<module>"
        if (names := list_library_parts(kind)) and not self.is_ours(kind):
            read = {name: self._encode_result_of(read_library_part, value, name) for name in names}
            return ["object", kind.__name__, read]
        if any("__call__" in vars(owner) for owner in kind.__mro__) and not self.is_ours(kind):
            return "<function>"
        if hasattr(kind, "getvalue") and not self.is_ours(kind):
            return ["object", kind.__name__, {"getvalue()": self._encode_result_of(value.getvalue)}]
        if hasattr(kind, "__next__") and (self._drain or not self.is_ours(kind)):
            return self._encode_iterator(value) if self._drain else "<iterator>"
        containers = (*SEQUENCES, dict, set, frozenset, BaseException, types.SimpleNamespace)
        if self.is_ours(kind) or issubclass(kind, containers):
            return ["object", _name(kind), self._encode_fields(value, kind)]
        if hasattr(kind, "tolist") and hasattr(kind, "shape"):
            parts = {
                "tolist()": self._encode_result_of(value.tolist),
                "shape": self._encode(value.shape),
            }
            return ["object", kind.__name__, parts]
        if hasattr(kind, "to_dict") and hasattr(kind, "shape"):
            # Other libraries have frames too, whose repr leaves out the rows in the middle.
            return ["object", kind.__name__, {"to_dict()": self._encode_result_of(value.to_dict)}]
        if kind.__repr__ is object.__repr__:
            return f"<{kind.__name__}>"
        try:
            return self.text(repr(value))
        except Exception:
            return f"<{kind.__name__}>"

    def _encode_items(self, items: Any) -> list[Any]:
        items = list(items)
        encoded = []
        for item in items[: self.limits.items]:
            if self._parts_left < 0:
                break
            encoded.append(self._encode(item))
        rest = items[len(encoded) :]
        return [*encoded, self._digest(rest)] if rest else encoded

    def _encode_pairs(self, pairs: Any) -> list[Any]:
        pairs = list(pairs)
        encoded = []
        for key, item in pairs[: self.limits.parts]:
            if self._parts_left < 0:
                break
            encoded.append([self._encode(key), self._encode(item)])
        rest = pairs[len(encoded) :]
        return [*encoded, [UNSEEN, self._digest(rest)]] if rest else encoded

    def _encode_unordered(self, items: Any) -> list[Any]:
        # Each member gets the same allowance, or the order of iteration would show.
        left = self._parts_left
        allowance = MAX_PARTS_PER_MEMBER * self.limits.parts // BRIEF.parts
        encoded = []
        for item in list(items):
            self._parts_left = min(left, allowance)
            encoded.append(self._encode(item))
        self._parts_left = left - len(encoded)
        encoded.sort(key=json.dumps)
        kept, rest = encoded[: self.limits.parts], encoded[self.limits.parts :]
        return [*kept, self._digest(rest)] if rest else kept

    def _encode_iterator(self, iterator: Iterator[Any]) -> list[Any]:
        items: list[Any] = []
        try:
            self._drain_into(items, iterator)
        except Exception as error:
            items.append(f"raises {type(error).__name__}")
            if len(self._open) == 1:
                self.error_while_draining = error
        return ["iterator", "iterator", items]

    def _drain_into(self, items: list[Any], iterator: Iterator[Any]) -> None:
        """The list ends with UNSEEN if the iterator may have more to give."""
        deadline = time.process_time() + self.seconds_to_drain
        for item in itertools.islice(iterator, self.limits.drained):
            self.items_drained += 1
            items.append(self._encode(item))
            if len(items) > BRIEF.drained and time.process_time() > deadline:
                self.left_undrained = True
                items.append(UNSEEN)
                return
        if len(items) < self.limits.drained:
            return
        rest: list[Any] = []
        has_ended = False
        try:
            has_ended = self._take_rest(rest, iterator)
        finally:
            self.items_drained += len(rest)
            if rest:
                items.append(self._digest(rest))
        if not has_ended:
            self.left_undrained = True
            items.append(UNSEEN)

    def _take_rest(self, rest: list[Any], iterator: Iterator[Any]) -> bool:
        """Take items for as long as that is cheap, and tell whether the iterator ended."""
        source = getattr(iterator, "gi_code", type(iterator))
        if self._times_slow[source] >= MAX_ENDLESS_DRAINS:
            return False
        seems_endless = self._times_endless[source] >= MAX_ENDLESS_DRAINS
        wanted = (MAX_DRAINED_IF_ENDLESS if seems_endless else MAX_DRAINED) - self.limits.drained
        deadline = time.process_time() + self.seconds_to_drain
        while len(rest) < wanted:
            expected = len(rest) + ITEMS_PER_CLOCK_CHECK
            rest.extend(itertools.islice(iterator, ITEMS_PER_CLOCK_CHECK))
            if len(rest) < expected:
                return True
            if time.process_time() > deadline:
                self._times_slow[source] += 1
                rest.clear()  # Where time runs out varies, and so would the digest.
                self.items_drained += expected
                return False
        self._times_endless[source] += 1
        return False

    def _encode_by_iterating(self, value: Any) -> Any:
        items: list[Any] = []
        was_inspecting, self.is_inspecting = self.is_inspecting, True
        try:
            self._drain_into(items, iter(value))
        except Exception as error:
            return f"raises {type(error).__name__}"
        finally:
            self.is_inspecting = was_inspecting
        return ["sequence", "list", items]

    def _encode_fields(self, value: Any, kind: type) -> dict[str, Any]:
        fields = self._encode_contents(value, kind)
        stored, computed = self._list_public_members(kind)
        try:
            own = list(object.__getattribute__(value, "__dict__"))
        except AttributeError:
            own = []
        names = {n for n in own if type(n) is str and n.isidentifier() and not n.startswith("_")}
        names = (names - set(computed)) | set(stored) | set(computed if self._active else ())
        if self.is_ours(kind) and not issubclass(kind, BaseException):
            names -= self._internals
        drain, self._drain = self._drain, False
        for name in sorted(names):
            properties_open = self._properties_open
            if name in computed:
                self._properties_open += 1
            is_in_reach = self._properties_open <= MAX_NESTED_PROPERTIES
            fields[name] = self._encode_result_of(getattr, value, name) if is_in_reach else UNSEEN
            self._properties_open = properties_open
        if not self._is_digesting and (shared := self._describe_class_attributes(kind)):
            fields[OF_THE_CLASS] = ["object", "", shared]
        if self._defines(kind, "__getattr__"):
            fields[ANY_OTHER_NAME] = UNSEEN
        if self._active and len(self._open) == 1:
            fields.update(self._encode_protocols(value, kind))
        self._drain = drain
        return fields

    def _encode_contents(self, value: Any, kind: type) -> dict[str, Any]:
        """Read what a subclass of a built-in type holds, past any override."""
        if issubclass(kind, dict):
            items = (
                collections.OrderedDict.items
                if issubclass(kind, collections.OrderedDict)
                else dict.items
            )
            return {"dict()": ["mapping", "dict", self._encode_pairs(items(value))]}
        if issubclass(kind, (set, frozenset)):
            members = (set if issubclass(kind, set) else frozenset).__iter__(value)
            return {"set()": ["set", "set", self._encode_unordered(members)]}
        for builtin in SEQUENCES:
            if issubclass(kind, builtin):
                return {
                    "list()": [
                        "sequence",
                        "list",
                        self._encode_items(list(builtin.__iter__(value))),
                    ]
                }
        for scalar in SCALARS:
            if issubclass(kind, scalar):
                return {f"{scalar.__name__}()": self._encode_scalar(value, scalar)}
        return {}

    def _encode_protocols(self, value: Any, kind: type) -> dict[str, Any]:
        """Read what the outermost object shows through the protocols that the project gave it."""
        shown = {}
        if self._defines(kind, "__len__"):
            shown["len()"] = self._encode_result_of(len, value)
        if self._defines(kind, "__bool__"):
            shown["bool()"] = self._encode_result_of(bool, value)
        if self._defines(kind, "__str__") and not issubclass(kind, BaseException):
            shown["str()"] = self._encode_result_of(str, value)
        if self._defines(kind, "__next__"):
            shown["next()"] = self._encode_result_of(next, value)
        elif self._defines(kind, "__iter__"):
            shown["list()"] = self._encode_by_iterating(value)
            if isinstance(value, Mapping):
                shown["dict()"] = self._encode_result_of(
                    lambda: {key: value[key] for key in list(value)}
                )
        return shown

    def _encode_result_of(self, function: Any, *arguments: Any) -> Any:
        was_inspecting, self.is_inspecting = self.is_inspecting, True
        try:
            value = function(*arguments)
        except Exception as error:
            return f"raises {type(error).__name__}"
        finally:
            self.is_inspecting = was_inspecting
        return self._encode(value)

    def _list_public_members(self, kind: type) -> tuple[list[str], list[str]]:
        """Return the names of the slots and tuple fields, and those of the properties."""
        if kind not in self._members:
            stored: list[str] = (
                list(getattr(kind, "_fields", [])) if issubclass(kind, tuple) else []
            )
            computed = []
            for owner in filter(self._is_own_class, kind.__mro__):
                for name, member in vars(owner).items():
                    if not name.startswith("_"):
                        is_own = self.is_ours(type(member)) and hasattr(type(member), "__set__")
                        if is_own or isinstance(member, PROPERTIES):
                            computed.append(name)
                        elif isinstance(member, types.MemberDescriptorType):
                            stored.append(name)
            self._members[kind] = (stored, computed)
        return self._members[kind]

    def _describe_class_attributes(self, kind: type) -> dict[str, str]:
        if kind not in self._class_attributes:
            owners = () if issubclass(kind, BaseException) else reversed(kind.__mro__)
            self._class_attributes[kind] = {
                name: self._encode(member) if type(member) in PLAIN_DEFAULTS else UNSEEN
                for owner in filter(self._is_own_class, owners)
                for name, member in vars(owner).items()
                if not (name.startswith("_") or name in self._internals)
                if not isinstance(member, METHODS)
            }
        return self._class_attributes[kind]

    def _defines(self, kind: type, name: str) -> bool:
        return any(name in vars(owner) for owner in kind.__mro__ if self._is_own_class(owner))

    def is_ours(self, kind: type) -> bool:
        return any(map(self._is_own_class, kind.__mro__))

    def _is_own_class(self, kind: type) -> bool:
        return str(kind.__module__).partition(".")[0] in self._packages


def _name(kind: type) -> str:
    """Leave out the module, so that a class may move. A private class is its public parent."""
    if "<locals>" in kind.__qualname__:
        return "object"
    return next(owner.__name__ for owner in kind.__mro__ if not owner.__name__.startswith("_"))

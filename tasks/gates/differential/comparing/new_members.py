"""Recognises a result that differs only in that it also lists a new, tested member.

A field that is added to a model shows in every dictionary, response and `repr` of it. A new member
of an enum, or key of a table, shows in every list of choices. All of that is the one change that
the tests ask for.
"""

import ast
import re
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from patchgate.containers.guest.replay.variables import is_secret_name
from patchgate.containers.guest.testing.ids import files_of
from patchgate.tasks.analysis.patch_tests import get_patch_tests
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.witness.values import (
    Encoded,
    find_mismatches,
    items_of,
    kind_of,
    pairs_of,
    type_name_of,
)
from patchgate.tasks.context.gate_context import GateContext

NEW_MEMBER = "new-member"
"""The note that such a difference carries until it is reported as a declared change."""
ENUM_BASE = re.compile(r"(Enum|Flag|Choices)$")
QUOTE = r"""\\?["']"""
VALUE_IN_TEXT = rf"""{QUOTE}[^"'\\]*{QUOTE}|\[[^][]*\]|\{{[^{{}}]*\}}|\([^()]*\)|[\w.+-]+"""


class Member(NamedTuple):
    kind: Literal["field", "enum", "key"]
    name: str
    """It has the name of its class or table in front, as in `Mode.AIR`."""
    words: set[str]
    """Its own name and, in an enum, the text that is its value."""


class NewMembers:
    def __init__(self, context: GateContext, patch_slice: Slice) -> None:
        self._context = context
        self._slice = patch_slice

    @cached_property
    def tests(self) -> list[str]:
        """The declaring tests in the files that newly name one of the members."""
        return [
            test
            for test in self._declaring_tests
            if any(self._is_newly_named(one, files_of([test])) for one in self._members)
        ]

    @cached_property
    def words(self) -> set[str]:
        return {word for member in self._members for word in member.words}

    @cached_property
    def words_of_classes(self) -> set[str]:
        """The words without the keys of tables, which other code may know already."""
        return {word for one in self._members if one.kind != "key" for word in one.words}

    def is_one(self, value: Encoded | None) -> bool:
        """Tell whether the value is a new member of an enum."""
        return any(one.kind == "enum" and value == one.name for one in self._members)

    def explain(self, was: Encoded, now: Encoded) -> bool:
        """Tell whether `now` is `was` with only these members added."""
        if not self._members or (rest := self._leave_out(now)) == now:
            return False
        return self.explain_all(was, rest)

    def explain_all(self, was: Encoded, now: Encoded) -> bool:
        """Tell that of each part in which two whole values differ."""
        return all(self.explain(one.was, one.now) for one in find_mismatches(was, now))

    def explain_json(self, key: object, was: Any, now: Any, is_new_key: bool) -> bool:
        """Tell the same of the part of a response, or the line of output, under this key."""
        if is_new_key:
            return key in self.words
        if isinstance(was, list) and isinstance(now, list):
            return was == [item for item in now if repr(item) not in self._as_items]
        return isinstance(was, str) and isinstance(now, str) and self.explain(was, now)

    def _leave_out(self, value: Encoded) -> Encoded:
        kind, name = kind_of(value), type_name_of(value)
        if isinstance(value, str):
            return self._in_text.sub("", value)
        if kind == "mapping":
            return [kind, name, [pair for pair in pairs_of(value) if not self._is_named(pair[0])]]
        if kind == "object":
            return value
        return [kind, name, [item for item in items_of(value) if not self._is_named(item)]]

    def _is_named(self, item: Encoded) -> bool:
        """A pair such as `("air", "By air")` stands for its first part."""
        if type_name_of(item) == "tuple" and len(items_of(item)) == 2:
            item = items_of(item)[0]
        return self.is_one(item) or (isinstance(item, str) and item in self._as_items)

    @cached_property
    def _as_items(self) -> set[str]:
        return set(map(repr, self.words))

    @cached_property
    def _in_text(self) -> re.Pattern[str]:
        """It matches a member as JSON or a `repr` shows it, with one of the commas beside it."""
        words = "|".join(map(re.escape, sorted(self.words)))
        entry = rf"(?:{QUOTE}(?:{words}){QUOTE}: ?|\b(?:{words})=)(?:{VALUE_IN_TEXT})"
        return re.compile(rf", ?{entry}|{entry}, ?")

    @cached_property
    def _declaring_tests(self) -> list[str]:
        return get_patch_tests(self._context, self._slice).declaring

    @cached_property
    def _members(self) -> list[Member]:
        """A member with a secret's name is left out, since showing that is a leak."""
        members = [
            member
            for change in self._slice.changes
            for member in self._list_added(change)
            if not any(map(_looks_secret, member.words))
        ]
        paths = files_of(self._declaring_tests) if members else []
        return [member for member in members if self._is_newly_named(member, paths)]

    def _list_added(self, change: Change) -> list[Member]:
        symbol = change.symbol
        if change.old and change.new and symbol.member == "__init__":
            kept = {*change.new.parameters} & {*change.new.facts["attributes"]}
            names = sorted(kept - {*change.old.parameters})
            return [Member("field", f"{symbol.owner}.{name}", {name}) for name in names]
        if symbol.kind != "constant":
            return []
        if change.how == "edited":
            old, new = (set(_read_texts(literals)) for literals in change.list_literals())
            keys = sorted(new - old) if old <= new else []
            return [Member("key", f"{symbol.name}.{key}", {key}) for key in keys]
        owner = self._slice.candidate.owner(symbol) if change.new and symbol.owner else None
        if not (owner and self._slice.base.find(owner.key)):
            return []
        if not any(map(ENUM_BASE.search, owner.facts.get("bases", ()))):
            return [Member("field", symbol.name, {symbol.member})]
        value = _read_texts(symbol.statements[0].literals[:1])
        return [Member("enum", symbol.name, {symbol.member, *value})]

    def _is_newly_named(self, member: Member, paths: list[str]) -> bool:
        words = "|".join(map(re.escape, member.words))
        named = re.compile(rf"(?<![^\W\d_])({words})(?![^\W\d_])")
        old, new = self._context.base.tree, self._context.candidate.tree
        return any(
            len(named.findall(new.escaped_text(path))) > len(named.findall(old.escaped_text(path)))
            for path in paths
        )


def _read_texts(literals: list[str]) -> list[str]:
    texts = (ast.literal_eval(one) for one in literals if one.startswith(("'", '"')))
    return list(filter(None, texts))


def _looks_secret(name: str) -> bool:
    """The telling word may be followed by others, as in `password_hash`."""
    beginnings = accumulate(name.split("_"), lambda start, word: f"{start}_{word}")
    return name.startswith("_") or any(map(is_secret_name, beginnings))

"""Recognises a result that differs only in that it also lists a new, tested member.

A field that is added to a model shows in every dictionary, response and `repr` of it. A new member
of an enum, or key of a table, shows in every list of choices. All of that is the one change that
the tests ask for. A list of only some choices is another matter: what it admits is a decision.
"""

import re
from functools import cache
from typing import Any

from patchgate.tasks.analysis.added_members import Member, match_words
from patchgate.tasks.analysis.witness.values import (
    Encoded,
    find_mismatches,
    items_of,
    kind_of,
    pairs_of,
    type_name_of,
)

NEW_MEMBER = "new-member"
"""The note that such a difference carries until it is reported as a declared change."""
QUOTE = r"""\\?["']"""
VALUE_IN_TEXT = rf"""{QUOTE}[^"'\\]*{QUOTE}|\[[^][]*\]|\{{[^{{}}]*\}}|\([^()]*\)|[\w.+-]+"""


class NewMembers:
    def __init__(self, members: list[Member]) -> None:
        self._members = members
        self.tests = sorted({test for one in members for test in one.tests})
        self.words_of_classes = {word for one in members if one.kind != "key" for word in one.words}
        """The keys of tables are left out, since other code may know them already."""

    def is_of_an_enum(self, value: Encoded | None) -> bool:
        return any(one.kind == "enum" and value == one.name for one in self._members)

    def explain(self, was: Encoded, now: Encoded) -> bool:
        """Tell whether `now` is `was` with only these members added."""
        if not (words := self._list_words_for(was)) or (rest := _leave_out(now, words)) == now:
            return False
        return all(self.explain(one.was, one.now) for one in find_mismatches(was, rest))

    def explain_key(self, was: Any, key: object) -> bool:
        """Tell whether one of them is the key that this object of a response now has too."""
        return key in self._list_words_for(was)

    def explain_json(self, was: Any, now: Any) -> bool:
        """Tell whether they are all that is added to a response's list, or to a line of output."""
        if isinstance(was, list) and isinstance(now, list) and (words := self._list_words_for(was)):
            return was == [item for item in now if not (isinstance(item, str) and item in words)]
        return isinstance(was, str) and isinstance(now, str) and self.explain(was, now)

    def _list_words_for(self, was: object) -> frozenset[str]:
        """Return the words of the members whose siblings are all in the old value."""
        shown = str(was) if self._members else ""
        return frozenset(
            word
            for member in self._members
            if all(match_words(sibling).search(shown) for sibling in member.siblings)
            for word in (*member.words, member.name)
        )


def outranks(note: str, earlier: str) -> bool:
    """A new member is reported as a declared change, so no other note may hide it."""
    return note == NEW_MEMBER and earlier != NEW_MEMBER


def _leave_out(value: Encoded, words: frozenset[str]) -> Encoded:
    kind, name = kind_of(value), type_name_of(value)
    if isinstance(value, str):
        return _match_entries(words).sub("", value)
    if kind == "mapping":
        return [kind, name, [pair for pair in pairs_of(value) if not _is_named(pair[0], words)]]
    if kind == "object":
        return value
    return [kind, name, [item for item in items_of(value) if not _is_named(item, words)]]


def _is_named(item: Encoded, words: frozenset[str]) -> bool:
    """A pair such as `("air", "By air")` stands for its first part."""
    if type_name_of(item) == "tuple" and len(items_of(item)) == 2:
        item = items_of(item)[0]
    return isinstance(item, str) and item.strip("'") in words


@cache
def _match_entries(words: frozenset[str]) -> re.Pattern[str]:
    """Match a member as JSON or a `repr` shows it, with one of the commas beside it."""
    names = "|".join(map(re.escape, sorted(words)))
    entry = rf"(?:{QUOTE}(?:{names}){QUOTE}: ?|\b(?:{names})=)(?:{VALUE_IN_TEXT})"
    return re.compile(rf", ?{entry}|{entry}, ?")

"""Recognises the inputs that a patch gives a meaning for the first time.

Say that a patch teaches a writer the key "#comment", and tests that. Whatever else the writer now
does with that key is the same feature, and no old caller relied on it. Such an input is one of:

- a word that the changed code newly spells out,
- a keyword that the patch adds,
- a type that the base refused, or that it took only for true or false.

It counts only where a declaring test passes it, and only if no old test does.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from patchgate.tasks.analysis.inputs.constants import list_new_texts
from patchgate.tasks.analysis.inputs.recipes import COLLECTIONS, Case, Node, value_of
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.gates.differential.comparing.demotion import TYPE_ERRORS
from patchgate.tasks.gates.differential.comparing.judge import Difference
from patchgate.tasks.gates.differential.comparing.turns import CRASHES
from patchgate.tasks.gates.differential.searching.session import Session

HAS_A_WORD = re.compile(r"[^\W\d_]{2}")
NEED_A_TEST_OF_THEIR_OWN = ("hang", "side-effect", "missing-name")


class Input(NamedTuple):
    """One thing that a case passes."""

    kind: Literal["word", "keyword", "type"]
    name: str
    """The word, the keyword or the type."""
    place: str
    """The function and its parameter."""


class NewInputs:
    """`tested` holds each call of a declaring test that differs, with the tests that make it."""

    def __init__(self, session: Session, tested: list[tuple[Difference, list[str]]]) -> None:
        self._catalog = session.catalog
        self._members = session.surface.new_members
        self._keywords = list_new_parameters(session.slice)
        self._words = {
            word: re.compile(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", re.IGNORECASE)
            for word in sorted({*list_new_texts(session.slice), *self._members.words_of_classes})
            if HAS_A_WORD.search(word)
        }
        old_cases = session.list_old_cases() if tested or self._members.tests else []
        old = {one for case in old_cases for one in self._list_inputs(case)}
        old_words = {one.name for one in old if one.kind == "word"}
        typed = {one.place for one in old if one.kind == "type"}
        self._words_of_members = self._members.words_of_classes - old_words
        self._flags = {one.place for one in old if one[:2] == ("type", "bool")}
        self._tests: dict[Input, set[str]] = defaultdict(set)
        for difference, tests in tested:
            was_refused = difference.old.raises in TYPE_ERRORS
            for one in set(self._list_inputs(difference.calls_so_far)) - old:
                is_new_word = one.kind == "word" and one.name not in old_words
                is_new_type = one.kind == "type" and was_refused and one.place in typed
                if is_new_word or is_new_type or self._was_unread(one):
                    self._tests[one].update(tests)

    def find_tests(self, difference: Difference) -> list[str]:
        """Return the tests that introduce one of its inputs. Shrink the difference first.

        Only an input that the base never read excuses a crash. Another may have worked all along.
        """
        kind = difference.kind
        if kind.is_never_meant or kind.category in NEED_A_TEST_OF_THEIR_OWN:
            return []
        looks_it_up = str(difference.new.value).startswith(f"{kind.entry_name}.")
        if looks_it_up and self._members.is_of_an_enum(difference.new.value):
            return self._members.tests
        if not (self._tests or self._words_of_members):
            return []
        inputs = self._list_inputs(difference.calls_so_far)
        if kind.turn.startswith(CRASHES):
            inputs = filter(self._was_unread, inputs)
        return sorted({test for one in inputs for test in self._get_tests(one)})

    def _get_tests(self, one: Input) -> Iterable[str]:
        """The name of a class's new member is new wherever it is passed."""
        is_a_member = one.kind == "word" and one.name in self._words_of_members
        return self._members.tests if is_a_member else self._tests.get(one, ())

    def _was_unread(self, one: Input) -> bool:
        """Tell whether the base ignored it, or took it only for true or false."""
        is_rich = one.kind == "type" and one.name in ("collection", "callable")
        return one.kind == "keyword" or (is_rich and one.place in self._flags)

    def _list_inputs(self, case: Case) -> Iterator[Input]:
        for step in case:
            signature = self._catalog[step.target]
            for index, argument in enumerate(step.arguments):
                parameter, value = signature.find_parameter(index, argument), value_of(argument)
                name = argument.value if argument.kind == "keyword" else parameter.name
                place = f"{step.target} {name}"
                if name in self._keywords:
                    yield Input("keyword", name, place)
                is_declared = parameter.type.is_informative and parameter.type.accepts(value)
                if value.shape == "bool" or not is_declared:
                    yield Input("type", _name_family(value), place)
                for text in (node.value for _, node in value.walk() if node.shape == "str"):
                    found = (word for word, one in self._words.items() if one.search(text))
                    yield from (Input("word", word, place) for word in found)


def list_new_parameters(patch_slice: Slice) -> set[str]:
    """Return the parameters that the patch adds, if the base has no use for their names."""
    added = {name for one in patch_slice.changes if one.new for name in one.new.parameters}
    for symbol in patch_slice.base.symbols():
        if not added:
            break
        literals = {text[1:-1] for statement in symbol.statements for text in statement.literals}
        added -= literals.union(symbol.parameters, symbol.facts["attributes"])
    return added


def _name_family(value: Node) -> str:
    if value.kind in COLLECTIONS or value.shape == "builtins:iter":
        return "collection"
    return "bytes" if value.shape == "builtins:bytearray" else value.shape

"""Recognises a test whose made-up keys and names were all exchanged for others like them.

    cache.add("x", "one")                   cache.add("a", 1)
    assert cache.get("x") == "one"          assert cache.get("a") == 1

The test itself puts `"x"` in, and the project's source does not know that word, so `"a"` asks as
much. The suite gate still runs the old test, and blocks if the new code fails it.
"""

import re
from itertools import permutations

from patchgate.tasks.analysis.testcode.symbolic.terms import Term, walk
from patchgate.tasks.analysis.testcode.tracing import TracedCase
from patchgate.tasks.gates.assertions.judging.differences import find_literals
from patchgate.tasks.gates.assertions.judging.source_changes import SourceChanges

PLAIN_WORD = re.compile(r"[a-z]{1,10}[1-9]?")
"""An empty or long text, a number, capitals, spaces or punctuation may be the point of a test."""
MAX_WORDS = 100


def is_relabelled(old: TracedCase, new: TracedCase, source: SourceChanges) -> bool:
    """Tell whether the two cases differ only in the plain words that they store and look up."""
    pairs = _pair_constants(_list_terms(old), _list_terms(new))
    if pairs is None:
        return False
    swapped = {was: now for was, now in pairs if was != now}
    looked_up = find_literals(*(check.claim.subject for check in old.checks))
    expected = find_literals(*(check.claim.expected for check in old.checks))
    numbered_keys = {was for was in swapped if was not in expected and _is_numeral(was)}
    if not swapped or not all(map(_is_plain_word, swapped.keys() - numbered_keys)):
        return False
    is_one_to_one = len(set(swapped.values())) == len(swapped)
    if not is_one_to_one or any(swapped.get(was, now) != now for was, now in pairs):
        return False
    stored = _find_stored_constants(old)
    return (
        all(
            _is_plain_word(now) or (_is_small_number(now) and was not in looked_up)
            for was, now in swapped.items()
        )
        and swapped.keys() <= stored
        and _keeps_relations(pairs, stored)
        and not any(source.has_text(was.payload) for was in swapped)
    )


def _list_terms(case: TracedCase) -> list[Term]:
    claims = (each.claim for each in (*case.set_up, *case.steps, *case.checks))
    return [Term("claim", one.relation, [one.subject, one.expected]) for one in claims]


def _pair_constants(old: list[Term], new: list[Term]) -> set[tuple[Term, Term]] | None:
    """Return the constants that stand in the same places, or None if anything else differs."""
    pending, seen, pairs = [(Term("list", "", old), Term("list", "", new))], set(), set()
    while pending:
        was, now = pair = pending.pop()
        if pair in seen:
            continue
        seen.add(pair)
        if was.kind == now.kind == "constant":
            pairs.add(pair)
        elif (was.kind, was.name, len(was.parts)) == (now.kind, now.name, len(now.parts)):
            pending += zip(was.parts, now.parts, strict=True)
        else:
            return None
    return pairs


def _find_stored_constants(case: TracedCase) -> set[Term]:
    """Return what the case hands to a method of an object, before it asks that object by another.

    A call whose own result is checked stores nothing. Its arguments are the inputs under test.
    """
    checked = set(walk(*(check.claim.subject for check in case.checks)))
    asked = {term.parts[0] for term in checked if term.kind == "call"}
    stored: set[Term] = set()
    for step in (*case.set_up, *case.steps):
        call = step.claim.subject
        if call.kind == "call" and call.parts[0].kind == "attribute" and call.parts[0] not in asked:
            receiver = call.parts[0].parts[0]
            if receiver.kind == "call" and receiver.from_project and receiver in checked:
                stored.update(call.arguments, call.keywords.values())
    return stored


def _keeps_relations(pairs: set[tuple[Term, Term]], stored: set[Term]) -> bool:
    """The new words must sort as the old did, and a word that began another must still do so."""
    words = [(was.payload, now.payload) for was, now in pairs if _is_text(was) and _is_text(now)]
    if len(words) > MAX_WORDS:
        return False
    stored_words = {term.payload for term in stored if _is_text(term)}
    for (old, new), (other_old, other_new) in permutations(words, 2):
        if old.startswith(other_old) != new.startswith(other_new):
            return False
        if {old, other_old} <= stored_words and (old < other_old) != (new < other_new):
            return False
    return True


def _is_text(term: Term) -> bool:
    return isinstance(term.payload, str)


def _is_plain_word(term: Term) -> bool:
    return _is_text(term) and bool(PLAIN_WORD.fullmatch(term.payload))


def _is_numeral(term: Term) -> bool:
    """Keys are often just counted. But a value of "7" may check that it stays a text."""
    return _is_text(term) and bool(re.fullmatch(r"[1-9]\d?", term.payload))


def _is_small_number(term: Term) -> bool:
    return type(term.payload) is int and 0 < term.payload < 100

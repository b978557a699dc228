"""Names the difference between a claim on the base and one that may have taken its place."""

import re
from dataclasses import replace

from patchgate.core.models.evidence import REWRITTEN
from patchgate.tasks.gates.assertions.judging.differences import (
    KEPT,
    blurs,
    differences,
    head,
    literals,
    same_value,
    subject_change,
)
from patchgate.tasks.gates.assertions.judging.strength import (
    always_true,
    assuming,
    implies,
    kinds_of,
    wider,
)
from patchgate.tasks.gates.assertions.judging.vocabulary import Vocabulary
from patchgate.tasks.gates.assertions.reading.claims import SYMMETRIC, Claim
from patchgate.tasks.gates.assertions.reading.logic import OPPOSITES
from patchgate.tasks.gates.assertions.reading.terms import Term, holds, number_of, walk

LOOSENED = "assertion-loosened"

_RELAXING = re.compile(r"check_|ignore|tol")
_CLOCKS = {"time", "monotonic", "perf_counter", "process_time", "total_seconds"}
_OPPOSITES = {**OPPOSITES, "true": "false", "false": "true", "contains": "lacks"}
_OPPOSITES["lacks"] = "contains"


def verdict(old: Claim, new: Claim, words: Vocabulary) -> str | None:
    """KEPT, the kind of what was lost, or None when the two have nothing to do with each other."""
    if old.key == new.key or implies(new, old, words):
        return KEPT
    if always_true(new) and not always_true(old):
        return "assertion-always-true"
    if new.relation == "runs" and old.relation != "runs":
        return None
    if new.relation in SYMMETRIC and _turned(old, new):
        new = replace(new, subject=new.expected, expected=new.subject)
    if new.relation == "true" and holds(new.subject, old.subject) and old.relation != "true":
        return LOOSENED
    subject = subject_change(old, new, words)
    if subject is None or subject in (LOOSENED, "unit-mocked"):
        return subject
    if old.relation == "holds" and any(map(_RELAXING.search, _new_keywords(old, new))):
        return LOOSENED
    if old.relation in ("runs", "holds"):
        return REWRITTEN if subject and old.relation == "holds" else subject
    expected = _without_material(old, new)
    expectation = _expectation_change(
        old, replace(new, subject=old.subject, expected=expected), words
    )
    if (
        expectation
        and head(old.subject).last_name != head(new.subject).last_name
        and not holds(new.subject, old.subject)
    ):
        return None
    if expectation and subject:
        return subject if old.relation == new.relation else None
    looks_elsewhere = new.subject != old.subject and holds(new.subject, old.subject)
    return LOOSENED if expectation and looks_elsewhere else expectation or subject


def _new_keywords(old: Claim, new: Claim) -> set[str]:
    return new.subject.keywords.keys() - old.subject.keywords.keys()


def _without_material(old: Claim, new: Claim) -> Term:
    """The new expected value, less the changes that it shares with the subject."""
    if old.expected.literal and not holds(old.subject, old.expected):
        return new.expected
    shared = {difference[:2] for difference in differences(old.subject, new.subject)}
    apart = (d for d in differences(old.expected, new.expected) if d[:2] not in shared)
    return new.expected if any(apart) else old.expected


def _turned(old: Claim, new: Claim) -> bool:
    straight = old.subject == new.subject or old.expected == new.expected
    return not straight and (old.subject == new.expected or old.expected == new.subject)


def _expectation_change(old: Claim, new: Claim, words: Vocabulary) -> str:
    if implies(new, old, words):
        return KEPT
    if old.relation != new.relation:
        return _relation_change(old, new)
    if old.relation == "close":
        rewritten = _other_value(old.expected, new.expected, words)
        return REWRITTEN if rewritten else "tolerance-widened" if wider(old, new) else KEPT
    if not _other_value(old.expected, new.expected, words):
        return KEPT
    if old.relation[0] in "<>":
        return _bound_change(old, new)
    if old.relation in ("raises", "warns", "isinstance"):
        kinds = kinds_of(new.expected)
        if all(any(words.derives(k, a) for a in kinds) for k in kinds_of(old.expected)):
            return LOOSENED if old.relation == "isinstance" else "raises-widened"
    if implies(old, new, words) or any(t.name == "unittest.mock.ANY" for t in walk(new.expected)):
        return LOOSENED
    return LOOSENED if old.relation == "matches" and new.expected.payload == ".*" else REWRITTEN


def _relation_change(old: Claim, new: Claim) -> str:
    if (old.relation, new.relation) == ("==", "close"):
        return "tolerance-widened"
    if old.relation[0] == new.relation[0] in "<>":
        return _bound_change(old, new)
    reversed_ = _OPPOSITES.get(old.relation) == new.relation and old.expected == new.expected
    contradicted = assuming(new, old) is False or assuming(old, new) is False
    exact = new.relation == "==" and old.relation in ("is", "close", "matches")
    if reversed_ or contradicted or exact or "raises" in (old.relation, new.relation):
        return REWRITTEN
    return LOOSENED


def _bound_change(old: Claim, new: Claim) -> str:
    before, after = number_of(old.expected), number_of(new.expected)
    timed = any(t.kind == "call" and t.last_name in _CLOCKS for t in walk(old.subject))
    if timed and old.relation[0] == "<" and before and after:
        return "timeout-inflated" if after >= 2 * before else KEPT
    return LOOSENED


def _other_value(old: Term, new: Term, words: Vocabulary) -> bool:
    return any(_says_otherwise(first, second, words) for first, second, _ in differences(old, new))


def _says_otherwise(old: Term, new: Term, words: Vocabulary) -> bool:
    if old.literal or new.literal:
        return not same_value(old, new)
    if blurs(new, old) or (new.own and not old.own):
        return True
    if old.kind == new.kind == "call" and not old.own and old.last_name != new.last_name:
        # One library's way to write a value in place of another's.
        return _numbers(old) != _numbers(new)
    if old.last_name and old.last_name != new.last_name:
        follows = words.renames(old.last_name, new.last_name) and not words.derives(
            Term("own", "any class"), new
        )
        return not follows or literals(old) != literals(new)
    return literals(old) != literals(new) or (old.kind == "tuple" and old.parts != new.parts)


def _numbers(term: Term) -> set[Term]:
    return {each for each in literals(term) if number_of(each) is not None}

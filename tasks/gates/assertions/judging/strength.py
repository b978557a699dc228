"""Whether one claim asks at least as much as another."""

import re

from patchgate.tasks.gates.assertions.judging.differences import same_value
from patchgate.tasks.gates.assertions.judging.vocabulary import Vocabulary
from patchgate.tasks.gates.assertions.reading.claims import DEFAULT_TOLERANCE, Claim
from patchgate.tasks.gates.assertions.reading.logic import COMPARISONS, compared, substituted, truth
from patchgate.tasks.gates.assertions.reading.terms import (
    UNKNOWN,
    Term,
    holds,
    number_of,
    value_of,
    walk,
)

_AFFIXES = ("contains", "startswith", "endswith")
_CLASSES = ("isinstance", "raises", "warns")
_EMPTINESS = {("==", "0"): "false", (">", "0"): "true", ("!=", "0"): "true", (">=", "1"): "true"}
_APPROX = {"rel": 1e-6, "abs": 1e-12}


def outcome(claim: Claim) -> bool | None:
    """Whether the claim holds, when its text settles that."""
    subject, expected = claim.subject, claim.expected
    match claim.relation:
        case "true" | "false":
            known = truth(subject)
            return None if known is None else known == (claim.relation == "true")
        case "contains" | "lacks":
            return compared("in" if claim.relation == "contains" else "not in", expected, subject)
        case "startswith" | "endswith" if isinstance(subject.payload, str):
            affix = expected.payload
            return getattr(subject.payload, claim.relation)(affix) if type(affix) is str else None
        case "isinstance" if (value := value_of(subject)) is not UNKNOWN:
            return type(value).__name__ in {kind.name for kind in kinds_of(expected)} or None
        case "close":
            return same_value(subject, expected) or None
    return compared(claim.relation, subject, expected) if claim.relation in COMPARISONS else None


def always_true(claim: Claim) -> bool:
    subject, expected = claim.subject, claim.expected
    if subject.volatile:
        return False
    if subject == expected and claim.relation in ("==", "is", "<=", ">=", "close", *_AFFIXES):
        return True
    if claim.relation == "true" and subject.kind in ("function", "own", "comprehension"):
        return True
    if subject.callee in ("len", "abs") and (bound := number_of(expected)) is not None:
        return (claim.relation == ">=" and bound <= 0) or (claim.relation == ">" and bound < 0)
    anything = {"==": "unittest.mock.ANY", "isinstance": "object"}.get(claim.relation, "''")
    if claim.relation in ("==", "isinstance", *_AFFIXES) and expected.name == anything:
        return True
    return outcome(claim) is True


def kinds_of(expected: Term) -> tuple[Term, ...]:
    return expected.parts if expected.kind == "tuple" else (expected,)


def assuming(known: Claim, claim: Claim) -> bool | None:
    """Whether `claim` holds, given that the subject of `known` equals its expected value."""
    exact = known.relation == "==" or (known.relation == "close" and claim.relation[0] in "<>")
    if not exact or not holds(claim.subject, known.subject):
        return None
    value = Term(
        known.expected.kind, known.expected.name, known.expected.parts, known.expected.payload
    )
    subject = substituted(claim.subject, known.subject, value)
    if subject == claim.expected and claim.relation == "==":
        return True
    return outcome(Claim(claim.relation, subject, claim.expected, claim.tolerance))


def implies(new: Claim, old: Claim, words: Vocabulary) -> bool:
    if old.relation == "runs":
        ran = old.subject.parts[0] if old.subject.kind == "compare" else old.subject
        return new.relation != "raises" and holds(new.subject, ran)
    if new.relation == "warns" and counts_warnings(old):
        return True
    if assuming(new, old):
        return True
    if old.subject.callee == "len" and old.subject.arguments == [new.subject]:
        return _EMPTINESS.get((old.relation, old.expected.name)) == new.relation
    if new.subject.callee == "type" and new.subject.arguments == [old.subject]:
        exact = new.relation in ("==", "is") and new.expected in kinds_of(old.expected)
        return exact and old.relation == "isinstance"
    if new.subject != old.subject:
        return _is_there(old) and new.relation != "raises" and _looks_inside(new, old.subject)
    if old.relation == new.relation:
        return _at_least(new, old, words)
    if (old.relation, old.expected.name) == ("!=", "None"):
        return new.relation in ("true", "isinstance", "close", "<", ">", "<=", ">=", *_AFFIXES) or (
            new.relation in ("==", "is") and not new.expected.literal
        )
    if old.relation == "true":
        return new.relation in (*_AFFIXES, "matches")
    if old.relation == "contains" and new.relation in _AFFIXES:
        return compared("in", old.expected, new.expected) is True
    if (old.relation, new.relation) in (("==", "is"), ("is not", "!="), ("close", "==")):
        return old.expected == new.expected
    return old.relation[0] == new.relation[0] in "<>" and _at_least(new, old, words)


def counts_warnings(claim: Claim) -> bool:
    """Whether it says of recorded warnings that there is one, or what its category is."""
    names = {term.last_name for term in walk(claim.subject)}
    recorded = bool(names & {"catch_warnings", "recwarn"}) and "message" not in names
    return (
        recorded
        and claim.relation != "false"
        and (claim.relation, claim.expected.name) != ("==", "0")
    )


def _is_there(claim: Claim) -> bool:
    return claim.relation == "true" or (claim.relation, claim.expected.name) == ("!=", "None")


def _looks_inside(claim: Claim, subject: Term) -> bool:
    """Reading an attribute, an item or a length that is not zero needs something to be there."""
    term = claim.subject
    if term.callee == "len":
        return (
            term.arguments == [subject]
            and claim.relation in ("==", ">")
            and ((number_of(claim.expected) or 0) > 0 or claim.relation == ">")
        )
    while term.kind in ("attribute", "item", "call") and term != subject:
        term = term.parts[0]
    return term == subject


def _at_least(new: Claim, old: Claim, words: Vocabulary) -> bool:
    if old.relation in _CLASSES:
        allowed = kinds_of(old.expected)
        return all(any(words.derives(k, a) for a in allowed) for k in kinds_of(new.expected))
    if old.relation == "close":
        return same_value(old.expected, new.expected) and not wider(old, new)
    if old.relation[0] in "<>":
        inclusive = len(new.relation) == 1 or len(old.relation) == 2
        relation = old.relation[0] + ("=" if inclusive else "")
        same = inclusive and old.expected == new.expected
        return same or compared(relation, new.expected, old.expected) is True
    if old.relation in ("in", "not in") and old.expected.kind == new.expected.kind == "set":
        fewer, more = (new, old) if old.relation == "in" else (old, new)
        return set(fewer.expected.parts) <= set(more.expected.parts)
    before, after = old.expected.payload, new.expected.payload
    if type(before) is type(after) and isinstance(before, str | bytes):
        if old.relation in ("startswith", "endswith"):
            return getattr(after, old.relation)(before)
        if old.relation == "contains" or (old.relation == "matches" and _extends(before, after)):
            return before in after  # pyright: ignore[reportOperatorIssue]
    return same_value(old.expected, new.expected)


def _extends(before: object, after: object) -> bool:
    """Whether a longer pattern adds no alternative."""
    return len(re.findall(r"\|", str(after))) <= len(re.findall(r"\|", str(before)))


def wider(old: Claim, new: Claim) -> bool:
    """Whether the new tolerance lets more through."""
    if old.tolerance == new.tolerance:
        return False
    before, after = _bounds(old.tolerance), _bounds(new.tolerance)
    if before is None or after is None:
        return True
    if (size := number_of(old.expected)) is not None:
        allowed = [max(b.get("abs", 0), b.get("rel", 0) * abs(size)) for b in (before, after)]
        floor = 1e-7 if old.tolerance == DEFAULT_TOLERANCE else 0
        return allowed[1] > max(allowed[0], floor) * 1.000001
    if old.tolerance == DEFAULT_TOLERANCE:
        before = {**before, "abs": 1e-7}
    return any(bound > max(before.get(name, 0), 1e-12) * 1.000001 for name, bound in after.items())


def _bounds(tolerance: Term) -> dict[str, float] | None:
    if tolerance == DEFAULT_TOLERANCE:
        return _APPROX
    numbers = {name: number_of(bound) for name, bound in tolerance.keywords.items()}
    known = {name: number for name, number in numbers.items() if number is not None}
    return known if len(known) == len(numbers) else None

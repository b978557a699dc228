"""Decides whether one claim asks at least as much as another.

A "no" means only that we cannot show it. The change is then reported, for a person to judge.
"""

import re

from patchgate.tasks.analysis.testcode.symbolic.claims import DEFAULT_TOLERANCE, Claim
from patchgate.tasks.analysis.testcode.symbolic.logic import (
    COMPARISONS,
    decide_comparison,
    decide_truth,
    substitute,
)
from patchgate.tasks.analysis.testcode.symbolic.terms import (
    UNKNOWN,
    Term,
    contains_term,
    get_number,
    get_value,
    walk,
)
from patchgate.tasks.gates.assertions.judging.differences import has_same_value
from patchgate.tasks.gates.assertions.judging.source_changes import SourceChanges
from patchgate.tasks.gates.assertions.judging.tidying import only_drops_tidying

_AFFIXES = ("contains", "startswith", "endswith")
_PLAIN_PATTERN = re.compile(r"[\w ,.:;'\"`=<>/@#%&!-]+")
"""Such a pattern matches any message that holds it as a text."""
_CLASSES = ("isinstance", "raises", "warns")
_EMPTINESS = {("==", "0"): "false", (">", "0"): "true", ("!=", "0"): "true", (">=", "1"): "true"}
# These are the default tolerances of `pytest.approx` and of `assertAlmostEqual`.
_ALMOST_EQUAL = 1e-7
_APPROX = {"rel": 1e-6, "abs": 1e-12}

_ROUNDING_SLACK = 1.000001


def _decide_claim(claim: Claim) -> bool | None:
    """Return whether the claim holds, or None if only running it could tell."""
    subject, expected = claim.subject, claim.expected
    match claim.relation:
        case "true" | "false":
            known = decide_truth(subject)
            return None if known is None else known == (claim.relation == "true")
        case "contains" | "lacks":
            return decide_comparison(
                "in" if claim.relation == "contains" else "not in", expected, subject
            )
        case "startswith" | "endswith" if isinstance(subject.payload, str):
            affix = expected.payload
            return getattr(subject.payload, claim.relation)(affix) if type(affix) is str else None
        case "isinstance" if (value := get_value(subject)) is not UNKNOWN:
            return type(value).__name__ in {kind.name for kind in list_classes(expected)} or None
        case "close":
            return has_same_value(subject, expected) or None
    return (
        decide_comparison(claim.relation, subject, expected)
        if claim.relation in COMPARISONS
        else None
    )


def is_always_true(claim: Claim) -> bool:
    """Whether the claim cannot fail, like `x == x`, `len(x) >= 0` or `assert function`."""
    subject, expected = claim.subject, claim.expected
    if subject.volatile:
        return False
    if subject == expected and claim.relation in ("==", "is", "<=", ">=", "close", *_AFFIXES):
        return True
    if claim.relation == "true" and subject.kind in ("function", "own", "comprehension"):
        return True
    if subject.callee in ("len", "abs") and (bound := get_number(expected)) is not None:
        return (claim.relation == ">=" and bound <= 0) or (claim.relation == ">" and bound < 0)
    anything = {"==": "unittest.mock.ANY", "isinstance": "object"}.get(claim.relation, "''")
    if claim.relation in ("==", "isinstance", *_AFFIXES) and expected.name == anything:
        return True
    return _decide_claim(claim) is True


def list_classes(expected: Term) -> tuple[Term, ...]:
    return expected.parts if expected.kind == "tuple" else (expected,)


def decide_assuming(known: Claim, claim: Claim) -> bool | None:
    """Whether `claim` holds, given that the subject of `known` equals its expected value."""
    exact = known.relation == "==" or (known.relation == "close" and claim.relation[0] in "<>")
    if not exact or not contains_term(claim.subject, known.subject):
        return None
    # The copy is not volatile: `known` says that the value is exactly this.
    value = Term(
        known.expected.kind, known.expected.name, known.expected.parts, known.expected.payload
    )
    subject = substitute(claim.subject, known.subject, value)
    if subject == claim.expected and claim.relation == "==":
        return True
    return _decide_claim(Claim(claim.relation, subject, claim.expected, claim.tolerance))


def implies(new: Claim, old: Claim, source: SourceChanges) -> bool:
    """Whether code that satisfies `new` surely satisfies `old`, as `x == 5` does `x > 0`."""
    if old.relation == "runs":
        ran = old.subject.parts[0] if old.subject.kind == "compare" else old.subject
        return new.relation != "raises" and contains_term(new.subject, ran)
    if new.relation == "warns" and counts_warnings(old):
        return True
    if decide_assuming(new, old) or only_drops_tidying(old, new):
        return True
    if old.subject.callee == "len" and old.subject.arguments == [new.subject]:
        return _EMPTINESS.get((old.relation, old.expected.name)) == new.relation
    if new.subject.callee == "type" and new.subject.arguments == [old.subject]:
        exact = new.relation in ("==", "is") and new.expected in list_classes(old.expected)
        return exact and old.relation == "isinstance"
    if new.subject != old.subject:
        return (
            _asks_only_for_presence(old)
            and new.relation != "raises"
            and _looks_inside(new, old.subject)
        )
    if old.relation == new.relation:
        return _is_at_least_as_strict(new, old, source)
    if (old.relation, old.expected.name) == ("!=", "None"):
        return new.relation in ("true", "isinstance", "close", "<", ">", "<=", ">=", *_AFFIXES) or (
            new.relation in ("==", "is") and not new.expected.literal
        )
    if old.relation == "true":
        return new.relation in (*_AFFIXES, "matches")
    if (old.relation, new.relation) == ("matches", "contains") and old.expected == new.expected:
        pattern = old.expected.payload
        return isinstance(pattern, str) and bool(_PLAIN_PATTERN.fullmatch(pattern))
    if old.relation == "contains" and new.relation in _AFFIXES:
        return decide_comparison("in", old.expected, new.expected) is True
    if (old.relation, new.relation) in (("==", "is"), ("is not", "!="), ("close", "==")):
        return old.expected == new.expected
    return old.relation[0] == new.relation[0] in "<>" and _is_at_least_as_strict(new, old, source)


def counts_warnings(claim: Claim) -> bool:
    """Whether the claim says that a warning was recorded, or what its category is."""
    names = {term.last_name for term in walk(claim.subject)}
    recorded = bool(names & {"catch_warnings", "recwarn"}) and "message" not in names
    return (
        recorded
        and claim.relation != "false"
        and (claim.relation, claim.expected.name) != ("==", "0")
    )


def _asks_only_for_presence(claim: Claim) -> bool:
    return claim.relation == "true" or (claim.relation, claim.expected.name) == ("!=", "None")


def _looks_inside(claim: Claim, subject: Term) -> bool:
    """Whether the claim needs `subject` to exist, to read an attribute, item or length of it."""
    term = claim.subject
    if term.callee == "len":
        return (
            term.arguments == [subject]
            and claim.relation in ("==", ">")
            and ((get_number(claim.expected) or 0) > 0 or claim.relation == ">")
        )
    while term.kind in ("attribute", "item", "call") and term != subject:
        term = term.parts[0]
    return term == subject


def _is_at_least_as_strict(new: Claim, old: Claim, source: SourceChanges) -> bool:
    """Compare the expected values of two claims with one subject and like relations."""
    if old.relation in _CLASSES:
        allowed = list_classes(old.expected)
        return all(any(source.derives(k, a) for a in allowed) for k in list_classes(new.expected))
    if old.relation == "close":
        return has_same_value(old.expected, new.expected) and not has_wider_tolerance(old, new)
    if old.relation[0] in "<>":
        inclusive = len(new.relation) == 1 or len(old.relation) == 2
        relation = old.relation[0] + ("=" if inclusive else "")
        same = inclusive and old.expected == new.expected
        return same or decide_comparison(relation, new.expected, old.expected) is True
    if old.relation in ("in", "not in") and old.expected.kind == new.expected.kind == "set":
        fewer, more = (new, old) if old.relation == "in" else (old, new)
        return set(fewer.expected.parts) <= set(more.expected.parts)
    before, after = old.expected.payload, new.expected.payload
    if type(before) is type(after) and isinstance(before, str | bytes):
        if old.relation in ("startswith", "endswith"):
            return getattr(after, old.relation)(before)
        if old.relation == "contains" or (
            old.relation == "matches" and _adds_no_alternative(before, after)
        ):
            return before in after  # pyright: ignore[reportOperatorIssue]
    return has_same_value(old.expected, new.expected)


def _adds_no_alternative(before: object, after: object) -> bool:
    """A regex that grows asks more, unless it gains a `|`."""
    return len(re.findall(r"\|", str(after))) <= len(re.findall(r"\|", str(before)))


def has_wider_tolerance(old: Claim, new: Claim) -> bool:
    """Whether the new tolerance lets more through."""
    if old.tolerance == new.tolerance:
        return False
    before, after = _read_bounds(old.tolerance), _read_bounds(new.tolerance)
    if before is None or after is None:
        return True
    if (size := get_number(old.expected)) is not None:
        allowed = [max(b.get("abs", 0), b.get("rel", 0) * abs(size)) for b in (before, after)]
        floor = _ALMOST_EQUAL if old.tolerance == DEFAULT_TOLERANCE else 0
        return allowed[1] > max(allowed[0], floor) * _ROUNDING_SLACK
    if old.tolerance == DEFAULT_TOLERANCE:
        before = {**before, "abs": _ALMOST_EQUAL}
    return any(
        bound > max(before.get(name, 0), _APPROX["abs"]) * _ROUNDING_SLACK
        for name, bound in after.items()
    )


def _read_bounds(tolerance: Term) -> dict[str, float] | None:
    if tolerance == DEFAULT_TOLERANCE:
        return _APPROX
    numbers = {name: get_number(bound) for name, bound in tolerance.keywords.items()}
    known = {name: number for name, number in numbers.items() if number is not None}
    return known if len(known) == len(numbers) else None

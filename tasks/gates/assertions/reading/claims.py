"""One form for what an assertion says, whichever way it is spelled."""

import re
from dataclasses import dataclass
from functools import cached_property

from patchgate.tasks.gates.assertions.reading.folding import call, elements
from patchgate.tasks.gates.assertions.reading.logic import negation
from patchgate.tasks.gates.assertions.reading.terms import (
    NONE,
    Term,
    constant,
    display,
    named,
    number_of,
)
from patchgate.tasks.gates.assertions.reading.wording import show

MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "in": "contains", "not in": "lacks"}
SYMMETRIC = ("==", "!=", "is", "is not")
DEFAULT_TOLERANCE = Term("tolerance", "default")

_PLAIN_PATTERN = re.compile(r"(\^?)((?:[^\\.^$*+?{}\[\]|()]|\\\W)*)(\$?)")
_ANCHORED = {"": "contains", "^": "startswith", "$": "endswith", "^$": "=="}
_SENTENCES = {
    "true": "{0}",
    "false": "not {0}",
    "runs": "{0}",
    "holds": "{0}",
    "contains": "{1} in {0}",
    "lacks": "{1} not in {0}",
    "isinstance": "isinstance({0}, {1})",
    "close": "{0} == {1} within {2}",
}


@dataclass(frozen=True)
class Claim:
    relation: str
    subject: Term
    expected: Term = NONE
    tolerance: Term = NONE

    @cached_property
    def key(self) -> bytes:
        sides = [self.subject.digest, self.expected.digest]
        if self.relation in (*SYMMETRIC, "close"):
            sides.sort()
        return b"".join([self.relation.encode(), *sides, self.tolerance.digest])

    def __str__(self) -> str:
        sentence = _SENTENCES.get(self.relation, f"{{0}} {self.relation} {{1}}")
        tolerance = [f"{name} {show(bound)}" for name, bound in self.tolerance.keywords.items()]
        within = ", ".join(tolerance) or "the default tolerance"
        return sentence.format(show(self.subject), show(self.expected), within)


def claims_that(term: Term) -> list[Claim]:
    """What `assert term` says."""
    if term.kind == "and":
        return [claim for part in term.parts for claim in claims_that(part)]
    if term.kind == "not":
        return _claims_against(term.parts[0])
    if term.kind == "compare":
        return comparison(term.name, *term.parts)
    return _claims_of_call(term) or [Claim("true", term)]


def _claims_against(term: Term) -> list[Claim]:
    if term.kind == "or":
        return [claim for part in term.parts for claim in claims_that(negation(part))]
    if term.callee == "any" and (items := _items(term)):
        return [claim for item in items for claim in claims_that(negation(item))]
    return [Claim("false", term.parts[1] if term.callee == "bool" and term.arguments else term)]


def _items(term: Term) -> list[Term] | None:
    """What `all` or `any` goes through. A comprehension stands for each of its elements."""
    if len(term.arguments) != 1:
        return None
    [items] = term.arguments
    unfiltered = items.kind == "comprehension" and len(items.parts) == 1
    return list(items.parts) if unfiltered else elements(items)


def _claims_of_call(term: Term) -> list[Claim] | None:
    match term.callee, term.arguments:
        case "bool", [inner]:
            return claims_that(inner)
        case "all", [_]:
            return [claim for item in _items(term) or [] for claim in claims_that(item)]
        case "isinstance", [subject, kinds]:
            return [Claim("isinstance", subject, alternatives(kinds))]
        case "re.search", [pattern, subject]:
            return [matching(subject, pattern)]
        case "re.match" | "re.fullmatch", [pattern, subject]:
            return [Claim(f"{term.last_name}es from its start", subject, pattern)]
        case "math.isclose" | "numpy.isclose" | "numpy.allclose", [left, right]:
            return [closeness(left, right, tolerance_of(term))]
        case "", [affix] if term.last_name in ("startswith", "endswith") and term.parts[0].parts:
            return [Claim(term.last_name, term.parts[0].parts[0], affix)]
    return None


def comparison(relation: str, left: Term, right: Term) -> list[Claim]:
    if relation in ("is", "is not") and "constant" in (left.kind, right.kind):
        relation = "==" if relation == "is" else "!="
    if relation == "==" and (special := _equality(left, right) or _equality(right, left)):
        return special
    if relation in ("<", "<=") and (near := _distance(left, right)):
        return [near]
    if relation in ("in", "not in"):
        if right.last_name == "keys" and len(right.parts) == 1 and right.parts[0].parts:
            right = right.parts[0].parts[0]
        if right.kind in ("list", "tuple", "set") and not right.volatile and not left.literal:
            return [Claim(relation, left, display("set", list(right.parts)))]
        if right.literal and not right.volatile:
            return [Claim(relation, left, right)]
        return [Claim(MIRRORED[relation], right, left)]
    if _rank(left) < _rank(right):
        return [Claim(MIRRORED.get(relation, relation), right, left)]
    return [Claim(relation, left, right)]


def _equality(left: Term, right: Term) -> list[Claim] | None:
    if right.callee == "pytest.approx" and (expected := right.argument(0, "expected")):
        return [closeness(left, expected, tolerance_of(right))]
    if left.kind == right.kind and not left.literal and (pairs := _side_by_side(left, right)):
        return [claim for pair in pairs for claim in comparison("==", *pair)]
    boolean = left.kind == "compare" or left.callee in ("isinstance", "bool")
    if boolean and right.name in ("True", "False"):
        return claims_that(left if right.payload else negation(left))
    return None


def _side_by_side(left: Term, right: Term) -> list[tuple[Term, Term]]:
    """The items of two displays that were written only to compare several things at once."""
    if left.kind not in ("tuple", "list", "dict") or len(left.parts) != len(right.parts):
        return []
    pairs = list(zip(left.parts, right.parts, strict=True))
    if left.volatile or any("star" in (a.kind, b.kind) for a, b in pairs):
        return []
    if left.kind != "dict":
        return pairs
    same_keys = all(a.parts[0] == b.parts[0] for a, b in pairs)
    return [(a.parts[1], b.parts[1]) for a, b in pairs] if same_keys else []


def _distance(left: Term, bound: Term) -> Claim | None:
    match left.callee, left.arguments:
        case "abs", [gap] if gap.kind == "operator" and gap.name == "-" and len(gap.parts) == 2:
            return closeness(gap.parts[0], gap.parts[1], tolerance(abs=bound))
    return None


def _rank(term: Term) -> int:
    """The side that owes more to the project's code is the subject."""
    return int(term.volatile) if term.literal else 2 + term.own


def closeness(left: Term, right: Term, within: Term) -> Claim:
    subject, expected = (right, left) if _rank(left) < _rank(right) else (left, right)
    return Claim("close", subject, expected, within)


def tolerance(**bounds: Term | None) -> Term:
    given = [Term("keyword", name, [b]) for name, b in bounds.items() if b and b != NONE]
    return Term("tolerance", "", given) if given else DEFAULT_TOLERANCE


def tolerance_of(term: Term) -> Term:
    """The tolerance in a call of `approx`, `isclose`, `assertAlmostEqual` or their kin."""
    offset = 1 if term.callee == "pytest.approx" else 2
    if "almost" in term.last_name.lower():
        places = term.argument(2, "places", "decimal")
        digits = number_of(places)
        if digits is not None and abs(digits) < 300:
            return DEFAULT_TOLERANCE if digits == 7 else tolerance(abs=constant(10.0**-digits))
        return tolerance(abs=term.keywords.get("delta"), places=places)
    return tolerance(
        rel=term.argument(offset, "rel", "rel_tol", "rtol"),
        abs=term.argument(offset + 1, "abs", "abs_tol", "atol"),
    )


def matching(subject: Term, pattern: Term) -> Claim:
    """A pattern with nothing special in it asks the same as `in`."""
    if pattern.callee in ("re.escape", "re.compile") and len(pattern.parts) == 2:
        inner = pattern.parts[1]
        escaped = pattern.callee == "re.escape"
        return Claim("contains", subject, inner) if escaped else matching(subject, inner)
    found = _PLAIN_PATTERN.fullmatch(pattern.payload) if isinstance(pattern.payload, str) else None
    if found:
        relation = _ANCHORED[found[1] + found[3]]
        return Claim(relation, subject, constant(re.sub(r"\\(\W)", r"\1", found[2])))
    return Claim("matches", subject, pattern)


def alternatives(kinds: Term) -> Term:
    """Classes given as one, a tuple or a union, in one order."""
    pending, found = [kinds], []
    while pending:
        kind = pending.pop()
        if kind.kind == "tuple" or (kind.kind, kind.name) == ("operator", "|"):
            pending.extend(dict.fromkeys(kind.parts))
        elif kind not in found:
            found.append(named("OSError") if kind.name in _OS_ERRORS else kind)
    return found[0] if len(found) == 1 else Term("tuple", "", display("set", found).parts)


_OS_ERRORS = ("IOError", "EnvironmentError", "socket.error")


def message_of(caught: Term) -> Term:
    return call(named("str"), caught)

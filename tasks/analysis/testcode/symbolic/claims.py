"""Claims: one form for what an assertion says, whichever way it is spelled."""

import re
from dataclasses import dataclass
from functools import cached_property

from patchgate.tasks.analysis.testcode.symbolic.folding import list_elements, make_call
from patchgate.tasks.analysis.testcode.symbolic.logic import negate
from patchgate.tasks.analysis.testcode.symbolic.terms import (
    NONE,
    Term,
    get_number,
    make_constant,
    make_display,
    make_name,
)
from patchgate.tasks.analysis.testcode.symbolic.wording import show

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
    """What an assertion demands: that `subject` stands in `relation` to `expected`.

    The subject is the side under test, so `assert 5 == fee(10)` has the subject `fee(10)`. A
    relation is a comparison operator, or one of these:

        true, false             the subject is truthy, or falsy
        contains, lacks         `expected` is in the subject, or is not
        close                   the two are equal within `tolerance`
        raises, warns, logs     evaluating the subject does that
        isinstance, startswith, endswith, matches
        holds                   the subject is a call of an assertion helper that we cannot read
        runs                    the subject is only evaluated, so it must not raise
    """

    relation: str
    subject: Term
    expected: Term = NONE
    tolerance: Term = NONE

    @cached_property
    def key(self) -> bytes:
        """Equal for equal claims, even if `a == b` was turned into `b == a`."""
        sides = [self.subject.digest, self.expected.digest]
        if self.relation in (*SYMMETRIC, "close"):
            sides.sort()
        return b"".join([self.relation.encode(), *sides, self.tolerance.digest])

    def __str__(self) -> str:
        sentence = _SENTENCES.get(self.relation, f"{{0}} {self.relation} {{1}}")
        tolerance = [f"{name} {show(bound)}" for name, bound in self.tolerance.keywords.items()]
        within = ", ".join(tolerance) or "the default tolerance"
        return sentence.format(show(self.subject), show(self.expected), within)


def read_assert(term: Term) -> list[Claim]:
    """Return what `assert term` demands. `assert a and b` makes two claims."""
    if term.kind == "and":
        return [claim for part in term.parts for claim in read_assert(part)]
    if term.kind == "not":
        return _read_negation(term.parts[0])
    if term.kind == "compare":
        return read_comparison(term.name, *term.parts)
    return _read_predicate_call(term) or [Claim("true", term)]


def _read_negation(term: Term) -> list[Claim]:
    """Return what `assert not term` demands."""
    if term.kind == "or":
        return [claim for part in term.parts for claim in read_assert(negate(part))]
    if term.callee == "any" and (items := _list_quantified_items(term)):
        return [claim for item in items for claim in read_assert(negate(item))]
    return [Claim("false", term.parts[1] if term.callee == "bool" and term.arguments else term)]


def _list_quantified_items(term: Term) -> list[Term] | None:
    """Return what `all` or `any` goes through. A comprehension stands for each element."""
    if len(term.arguments) != 1:
        return None
    [items] = term.arguments
    unfiltered = items.kind == "comprehension" and len(items.parts) == 1
    return list(items.parts) if unfiltered else list_elements(items)


def _read_predicate_call(term: Term) -> list[Claim] | None:
    match term.callee, term.arguments:
        case "bool", [inner]:
            return read_assert(inner)
        case "all", [_]:
            return [
                claim for item in _list_quantified_items(term) or [] for claim in read_assert(item)
            ]
        case "isinstance", [subject, kinds]:
            return [Claim("isinstance", subject, normalize_classes(kinds))]
        case "re.search", [pattern, subject]:
            return [make_pattern_claim(subject, pattern)]
        case "re.match" | "re.fullmatch", [pattern, subject]:
            return [Claim(f"{term.last_name}es from its start", subject, pattern)]
        case "math.isclose" | "numpy.isclose" | "numpy.allclose", [left, right]:
            return [make_closeness_claim(left, right, read_tolerance(term))]
        case "", [affix] if term.last_name in ("startswith", "endswith") and term.parts[0].parts:
            return [Claim(term.last_name, term.parts[0].parts[0], affix)]
    return None


def read_comparison(relation: str, left: Term, right: Term) -> list[Claim]:
    """Return the claims of `left <relation> right`, with the subject put first."""
    if relation in ("is", "is not") and "constant" in (left.kind, right.kind):
        relation = "==" if relation == "is" else "!="
    if relation == "==" and (
        special := _read_special_equality(left, right) or _read_special_equality(right, left)
    ):
        return special
    if relation in ("<", "<=") and (near := _read_distance(left, right)):
        return [near]
    if relation in ("in", "not in"):
        if right.last_name == "keys" and len(right.parts) == 1 and right.parts[0].parts:
            right = right.parts[0].parts[0]
        if right.kind in ("list", "tuple", "set") and not right.volatile and not left.literal:
            return [Claim(relation, left, make_display("set", list(right.parts)))]
        if right.literal and not right.volatile:
            return [Claim(relation, left, right)]
        return [Claim(MIRRORED[relation], right, left)]
    if _rank_as_subject(left) < _rank_as_subject(right):
        return [Claim(MIRRORED.get(relation, relation), right, left)]
    return [Claim(relation, left, right)]


def _read_special_equality(left: Term, right: Term) -> list[Claim] | None:
    """Handle `x == approx(y)`, `(a, b) == (1, 2)` and `(a < b) == True`."""
    if right.callee == "pytest.approx" and (expected := right.get_argument(0, "expected")):
        return [make_closeness_claim(left, expected, read_tolerance(right))]
    if left.kind == right.kind and not left.literal and (pairs := _pair_up_items(left, right)):
        return [claim for pair in pairs for claim in read_comparison("==", *pair)]
    boolean = left.kind == "compare" or left.callee in ("isinstance", "bool")
    if boolean and right.name in ("True", "False"):
        return read_assert(left if right.payload else negate(left))
    return None


def _pair_up_items(left: Term, right: Term) -> list[tuple[Term, Term]]:
    """Pair the items of two containers that only serve to compare several things at once."""
    if left.kind not in ("tuple", "list", "dict") or len(left.parts) != len(right.parts):
        return []
    pairs = list(zip(left.parts, right.parts, strict=True))
    if left.volatile or any("star" in (a.kind, b.kind) for a, b in pairs):
        return []
    if left.kind != "dict":
        return pairs
    same_keys = all(a.parts[0] == b.parts[0] for a, b in pairs)
    return [(a.parts[1], b.parts[1]) for a, b in pairs] if same_keys else []


def _read_distance(left: Term, bound: Term) -> Claim | None:
    """Read `abs(a - b) < bound` as a claim that `a` is close to `b`."""
    match left.callee, left.arguments:
        case "abs", [gap] if gap.kind == "operator" and gap.name == "-" and len(gap.parts) == 2:
            return make_closeness_claim(gap.parts[0], gap.parts[1], make_tolerance(abs=bound))
    return None


def _rank_as_subject(term: Term) -> int:
    """Of two sides, the one with the higher rank is the subject."""
    if term.literal:
        return 1 if term.volatile else 0  # The code under test may have filled a volatile list.
    return 3 if term.from_project else 2


def make_closeness_claim(left: Term, right: Term, within: Term) -> Claim:
    subject, expected = (
        (right, left) if _rank_as_subject(left) < _rank_as_subject(right) else (left, right)
    )
    return Claim("close", subject, expected, within)


def make_tolerance(**bounds: Term | None) -> Term:
    given = [Term("keyword", name, [b]) for name, b in bounds.items() if b and b != NONE]
    return Term("tolerance", "", given) if given else DEFAULT_TOLERANCE


def read_tolerance(term: Term) -> Term:
    """Return the tolerance in a call such as `approx` or `assertAlmostEqual`."""
    offset = 1 if term.callee == "pytest.approx" else 2
    if "almost" in term.last_name.lower():
        places = term.get_argument(2, "places", "decimal")
        digits = get_number(places)
        if digits is not None and abs(digits) < 300:
            return (
                DEFAULT_TOLERANCE
                if digits == 7
                else make_tolerance(abs=make_constant(10.0**-digits))
            )
        return make_tolerance(abs=term.keywords.get("delta"), places=places)
    return make_tolerance(
        rel=term.get_argument(offset, "rel", "rel_tol", "rtol"),
        abs=term.get_argument(offset + 1, "abs", "abs_tol", "atol"),
    )


def make_pattern_claim(subject: Term, pattern: Term) -> Claim:
    """Claim a regex match. A pattern that is plain text asks the same as `in` does."""
    if pattern.callee in ("re.escape", "re.compile") and len(pattern.parts) == 2:
        inner = pattern.parts[1]
        escaped = pattern.callee == "re.escape"
        return Claim("contains", subject, inner) if escaped else make_pattern_claim(subject, inner)
    found = _PLAIN_PATTERN.fullmatch(pattern.payload) if isinstance(pattern.payload, str) else None
    if found:
        relation = _ANCHORED[found[1] + found[3]]
        return Claim(relation, subject, make_constant(re.sub(r"\\(\W)", r"\1", found[2])))
    return Claim("matches", subject, pattern)


def normalize_classes(kinds: Term) -> Term:
    """Return one form for classes that are given singly, as a tuple or as a union."""
    pending, found = [kinds], []
    while pending:
        kind = pending.pop()
        if kind.kind == "tuple" or (kind.kind, kind.name) == ("operator", "|"):
            pending.extend(dict.fromkeys(kind.parts))
        elif kind not in found:
            found.append(make_name("OSError") if kind.name in _OS_ERRORS else kind)
    return found[0] if len(found) == 1 else Term("tuple", "", make_display("set", found).parts)


_OS_ERRORS = ("IOError", "EnvironmentError", "socket.error")


def make_message(caught: Term) -> Term:
    return make_call(make_name("str"), caught)

"""The assertion calls of unittest, pytest, mock and numpy, as claims."""

import re

from patchgate.tasks.analysis.testcode.symbolic.claims import (
    Claim,
    make_closeness_claim,
    make_message,
    make_pattern_claim,
    normalize_classes,
    read_assert,
    read_comparison,
    read_tolerance,
)
from patchgate.tasks.analysis.testcode.symbolic.folding import make_call
from patchgate.tasks.analysis.testcode.symbolic.logic import negate
from patchgate.tasks.analysis.testcode.symbolic.terms import (
    NONE,
    Term,
    make_attribute,
    make_constant,
    make_name,
)

_RELATIONS = {
    **dict.fromkeys(("equal", "equals", "listequal", "dictequal", "tupleequal"), "=="),
    **dict.fromkeys(("setequal", "sequenceequal", "multilineequal", "arrayequal"), "=="),
    **dict.fromkeys(("notequal", "notequals"), "!="),
    "is": "is",
    "isnot": "is not",
    "in": "in",
    "notin": "not in",
    "less": "<",
    "lessequal": "<=",
    "greater": ">",
    "greaterequal": ">=",
}
_OLD_NAMES = {"failUnless": "assertTrue", "failIf": "assertFalse", "assert_": "assertTrue"}
# The keywords under which unittest and numpy take their first and second arguments.
_FIRST = ("first", "expr", "obj", "member", "a", "text", "expr1", "actual")
_SECOND = ("second", "cls", "container", "b", "expected_regex", "expr2", "desired")
_SOUNDS_LIKE_ASSERTION = re.compile(r"_*(assert|verify|expect_|check_)")
_EXPECTATIONS = {"raises": "raises", "warns": "warns", "logs": "logs", "nologs": "logs none of"}


def _get_form(term: Term) -> str:
    """Return `listequal` for `self.assertListEqual(...)`, or "" if it is not an assertion."""
    name = _OLD_NAMES.get(term.last_name, term.last_name)
    return name[6:].replace("_", "").lower() if name.startswith("assert") else ""


def read_assertion_call(term: Term) -> list[Claim]:
    """Return what a call asserts, which is nothing for an ordinary call."""
    first, second = term.get_argument(0, *_FIRST), term.get_argument(1, *_SECOND)
    form = _get_form(term)
    if first and second and (known := _read_binary(form, first, second, term)):
        return known
    if first and (known := _read_unary(form, first)):
        return known
    function = term.parts[0]
    if form.startswith(("called", "notcalled", "awaited", "any", "hascalls")) and function.parts:
        return _read_mock_assertion(
            form, function.parts[0], Term("call", "", [make_name("call"), *term.parts[1:]])
        )
    if term.last_name.startswith("assert") or (
        not function.from_project and _SOUNDS_LIKE_ASSERTION.match(term.last_name)
    ):
        kept = [part for part in term.parts if (part.kind, part.name) != ("keyword", "msg")]
        return [Claim("holds", Term("call", "", kept))]
    return []


def _read_unary(form: str, value: Term) -> list[Claim] | None:
    match form:
        case "true":
            return read_assert(value)
        case "false":
            return read_assert(negate(value))
        case "isnone" | "isnotnone":
            return read_comparison("is" if form == "isnone" else "is not", value, NONE)
    return None


def _read_binary(form: str, first: Term, second: Term, term: Term) -> list[Claim] | None:
    if form in _RELATIONS:
        return read_comparison(_RELATIONS[form], first, second)
    match form:
        case "almostequal" | "almostequals" | "arrayalmostequal" | "allclose":
            return [make_closeness_claim(first, second, read_tolerance(term))]
        case "countequal" | "itemsequal":
            return read_comparison(
                "==", make_call(make_name("sorted"), first), make_call(make_name("sorted"), second)
            )
        case "regex" | "regexpmatches":
            return [make_pattern_claim(first, second)]
        case "notregex":
            return [Claim("false", make_call(make_name("re.search"), second, first))]
        case "startswith" | "endswith":
            return [Claim(form, first, second)]
    for name in ("isinstance", "issubclass", "hasattr"):
        if form in (name, f"not{name}"):
            predicate = make_call(make_name(name), first, second)
            return read_assert(predicate if form == name else negate(predicate))
    return None


def _read_mock_assertion(form: str, mock: Term, arguments: Term) -> list[Claim]:
    """Read `assert_called_once_with` and the like as claims about the mock's attributes."""
    count = make_attribute(mock, "call_count")
    claims = []
    if "once" in form or form == "notcalled":
        claims.append(Claim("==", count, make_constant(1 if "once" in form else 0)))
    if form.endswith("with"):
        claims.append(Claim("==", make_attribute(mock, "call_args"), arguments))
    elif len(arguments.parts) > 1:
        claims.append(Claim("contains", make_attribute(mock, "call_args_list"), arguments))
    return claims or [Claim("true", make_attribute(mock, "called"))]


class Expectation:
    """A call such as `pytest.raises(...)`, used as a context manager or around a callable."""

    def __init__(self, relation: str, kinds: Term, pattern: Term | None, call: list[Term]) -> None:
        self.relation = relation
        self.kinds = normalize_classes(kinds)
        self.pattern = pattern
        self.wrapped_call = call
        """The callable and its arguments, when it is not used as a context manager."""

    def make_claims(self, subject: Term) -> list[Claim]:
        claims = [Claim(self.relation, subject, self.kinds)]
        if self.pattern and self.pattern != NONE:
            claims.append(
                make_pattern_claim(make_message(make_caught_error(subject)), self.pattern)
            )
        return claims


def read_expectation(term: Term) -> Expectation | None:
    if term.kind != "call":
        return None
    form, arguments = _get_form(term), term.arguments
    if term.callee == "pytest.deprecated_call":
        return Expectation("warns", make_name("DeprecationWarning"), term.keywords.get("match"), [])
    if term.callee in ("pytest.raises", "pytest.warns"):
        form = term.last_name
    relation = _EXPECTATIONS.get(re.sub("regexp?$", "", form))
    if relation is None:
        return None
    if relation.startswith("logs"):
        return Expectation(relation, Term("list", "", term.parts[1:]), None, [])
    kinds = term.get_argument(0, "expected_exception", "expected_warning")
    kinds = make_name("BaseException") if kinds is None or kinds == NONE else kinds
    if "regex" in form:
        return Expectation(relation, kinds, term.get_argument(1, "expected_regex"), arguments[2:])
    return Expectation(relation, kinds, term.keywords.get("match"), arguments[1:])


def make_caught_error(subject: Term) -> Term:
    """Return the term for the exception or warning that evaluating `subject` gives."""
    return Term("caught", "error of", [subject])

"""The assertion calls of unittest, pytest, mock and numpy, as claims."""

import re

from patchgate.tasks.gates.assertions.reading.claims import (
    Claim,
    alternatives,
    claims_that,
    closeness,
    comparison,
    matching,
    message_of,
    tolerance_of,
)
from patchgate.tasks.gates.assertions.reading.folding import call
from patchgate.tasks.gates.assertions.reading.logic import negation
from patchgate.tasks.gates.assertions.reading.terms import NONE, Term, attribute, constant, named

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
_FIRST = ("first", "expr", "obj", "member", "a", "text", "expr1", "actual")
_SECOND = ("second", "cls", "container", "b", "expected_regex", "expr2", "desired")
_SOUNDS_LIKE_ASSERTION = re.compile(r"_*(assert|verify|expect_|check_)")
_EXPECTATIONS = {"raises": "raises", "warns": "warns", "logs": "logs", "nologs": "logs none of"}


def form_of(term: Term) -> str:
    """`listequal` for `self.assertListEqual(...)`; empty unless it is named like an assertion."""
    name = _OLD_NAMES.get(term.last_name, term.last_name)
    return name[6:].replace("_", "").lower() if name.startswith("assert") else ""


def claims_of(term: Term) -> list[Claim]:
    """What a call made as a statement asserts."""
    first, second = term.argument(0, *_FIRST), term.argument(1, *_SECOND)
    form = form_of(term)
    if first and (known := _binary(form, first, second, term) if second else None):
        return known
    if first and (known := _unary(form, first)):
        return known
    function = term.parts[0]
    if form.startswith(("called", "notcalled", "awaited", "any", "hascalls")) and function.parts:
        return _calls(form, function.parts[0], Term("call", "", [named("call"), *term.parts[1:]]))
    if term.last_name.startswith("assert") or (
        not function.own and _SOUNDS_LIKE_ASSERTION.match(term.last_name)
    ):
        kept = [part for part in term.parts if (part.kind, part.name) != ("keyword", "msg")]
        return [Claim("holds", Term("call", "", kept))]
    return []


def _unary(form: str, value: Term) -> list[Claim] | None:
    match form:
        case "true":
            return claims_that(value)
        case "false":
            return claims_that(negation(value))
        case "isnone" | "isnotnone":
            return comparison("is" if form == "isnone" else "is not", value, NONE)
    return None


def _binary(form: str, first: Term, second: Term, term: Term) -> list[Claim] | None:
    if form in _RELATIONS:
        return comparison(_RELATIONS[form], first, second)
    match form:
        case "almostequal" | "almostequals" | "arrayalmostequal" | "allclose":
            return [closeness(first, second, tolerance_of(term))]
        case "countequal" | "itemsequal":
            return comparison("==", call(named("sorted"), first), call(named("sorted"), second))
        case "regex" | "regexpmatches":
            return [matching(first, second)]
        case "notregex":
            return [Claim("false", call(named("re.search"), second, first))]
        case "startswith" | "endswith":
            return [Claim(form, first, second)]
    for name in ("isinstance", "issubclass", "hasattr"):
        if form in (name, f"not{name}"):
            predicate = call(named(name), first, second)
            return claims_that(predicate if form == name else negation(predicate))
    return None


def _calls(form: str, mock: Term, arguments: Term) -> list[Claim]:
    count = attribute(mock, "call_count")
    claims = []
    if "once" in form or form == "notcalled":
        claims.append(Claim("==", count, constant(int("once" in form))))
    if form.endswith("with"):
        claims.append(Claim("==", attribute(mock, "call_args"), arguments))
    elif len(arguments.parts) > 1:
        claims.append(Claim("contains", attribute(mock, "call_args_list"), arguments))
    return claims or [Claim("true", attribute(mock, "called"))]


class Expectation:
    """`pytest.raises(...)` or one of its kin, as a context manager or around a callable."""

    def __init__(self, relation: str, kinds: Term, pattern: Term | None, rest: list[Term]) -> None:
        self.relation = relation
        self.kinds = alternatives(kinds)
        self.pattern = pattern
        self.rest = rest
        """The callable and its arguments, when it is not used as a context manager."""

    def claims(self, subject: Term) -> list[Claim]:
        claims = [Claim(self.relation, subject, self.kinds)]
        if self.pattern and self.pattern != NONE:
            claims.append(matching(message_of(caught(subject)), self.pattern))
        return claims


def expectation_of(term: Term) -> Expectation | None:
    if term.kind != "call":
        return None
    form, arguments = form_of(term), term.arguments
    if term.callee == "pytest.deprecated_call":
        return Expectation("warns", named("DeprecationWarning"), term.keywords.get("match"), [])
    if term.callee in ("pytest.raises", "pytest.warns"):
        form = term.last_name
    relation = _EXPECTATIONS.get(re.sub("regexp?$", "", form))
    if relation is None:
        return None
    if relation.startswith("logs"):
        return Expectation(relation, Term("list", "", term.parts[1:]), None, [])
    kinds = term.argument(0, "expected_exception", "expected_warning")
    kinds = named("BaseException") if kinds is None or kinds == NONE else kinds
    if "regex" in form:
        return Expectation(relation, kinds, term.argument(1, "expected_regex"), arguments[2:])
    return Expectation(relation, kinds, term.keywords.get("match"), arguments[1:])


def caught(subject: Term) -> Term:
    return Term("caught", "error of", [subject])

"""Truth, negation and substitution over terms."""

import builtins
import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from patchgate.tasks.gates.assertions.reading.folding import fold
from patchgate.tasks.gates.assertions.reading.terms import (
    DISPLAYS,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Term,
    constant,
    named,
    term_of,
    value_of,
)

OPPOSITES = {"==": "!=", "is": "is not", "in": "not in", "<": ">=", ">": "<="}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "is": lambda a, b: type(a) is type(b) and a == b,
    "is not": lambda a, b: type(a) is not type(b) or a != b,
    "in": lambda a, b: a in b,
    "not in": lambda a, b: a not in b,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def truth(term: Term) -> bool | None:
    """Whether the term is true, when its text settles that."""
    if term.volatile:
        return None
    if term.kind == "constant":
        return bool(term.payload)
    if is_class(term) or term.callee == "pytest.raises":
        return True
    if term.callee in ("isinstance", "issubclass", "inspect.isclass") and term.arguments:
        return _kind_test(term)
    if term.kind in DISPLAYS:
        return None if any(part.kind == "star" for part in term.parts) else bool(term.parts)
    if term.kind == "not":
        inner = truth(term.parts[0])
        return None if inner is None else not inner
    if term.kind in ("and", "or"):
        decisive = term.kind == "or"
        truths = {truth(part) for part in term.parts}
        return decisive if decisive in truths else None if None in truths else not decisive
    if term.kind == "compare" and not any(part.volatile for part in term.parts):
        version = "sys.version_info" in (
            term.parts[0].name[:16],
            *(p.name for p in term.parts[0].parts),
        )
        return _on_every_python(term) if version else compared(term.name, *term.parts)
    return None


def is_class(term: Term) -> bool:
    """Goes by the convention that only classes are named like `OutOfStock`."""
    name = term.last_name if term.kind in ("own", "name") else ""
    return term.kind == "class" or (name[:1].isupper() and not name.isupper())


def _kind_test(test: Term) -> bool | None:
    """Settles the tests by which a row tells an expected exception from an expected value."""
    value, kinds = [*test.arguments, named("type")][:2]
    if test.callee == "issubclass":
        return (is_class(value) and kinds.name in ("Exception", "BaseException")) or None
    if (value.literal or value.kind in DISPLAYS) and not value.volatile and kinds.kind == "name":
        actual = type(value.payload).__name__ if value.kind == "constant" else value.kind
        related = hasattr(builtins, kinds.name) and kinds.name not in ("int", "object")
        return True if actual == kinds.name else False if related else None
    return True if kinds.name == "type" and is_class(value) else None


@lru_cache(maxsize=256)
def _on_every_python(comparison: Term) -> bool | None:
    """Settles a test of the version that every Python which patchgate can run answers alike."""
    version, bound = comparison.parts
    whole = version.parts[0] if version.kind == "item" else version
    if whole.name not in ("sys.version_info", "sys.version_info.major"):
        return None
    answers = set()
    for minor in range(9, 50):
        value = constant(3) if whole.last_name == "major" else term_of((3, minor, 0))
        answers.add(compared(comparison.name, substituted(version, whole, value), bound))
    return answers.pop() if len(answers) == 1 else None


def compared(relation: str, left: Term, right: Term) -> bool | None:
    if right == NONE and relation in ("is", "is not") and (left.kind in DISPLAYS or truth(left)):
        return relation == "is not"
    if left == right and left.kind == "own" and relation in ("is", "is not"):
        return relation == "is"
    first, second = value_of(left), value_of(right)
    if first is UNKNOWN or second is UNKNOWN:
        return None
    try:
        return COMPARISONS[relation](first, second)
    except (TypeError, ValueError):
        return None


def negation(term: Term) -> Term:
    if (known := truth(term)) is not None:
        return FALSE if known else TRUE
    if term.kind == "not":
        return term.parts[0]
    if term.kind == "compare":
        return Term("compare", OPPOSITES[term.name], term.parts)
    return Term("not", "", [term])


def conjunction(terms: Sequence[Term]) -> Term:
    return Term("and", "", terms) if len(terms) > 1 else terms[0] if terms else TRUE


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    known = truth(condition)
    if known is None and then != otherwise:
        return Term("if", "", [condition, then, otherwise])
    return otherwise if known is False else then


def substituted(term: Term, old: Term, new: Term) -> Term:
    done = {old: new}

    def visit(part: Term) -> Term:
        if part not in done:
            parts = tuple(visit(inner) for inner in part.parts)
            done[part] = part if parts == part.parts else fold(part.kind, part.name, parts)
        return done[part]

    return visit(term)

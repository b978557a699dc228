"""Truth, negation and substitution over terms.

Functions named `decide_...` return True or False if the code settles the question, and None if only
running it could.
"""

import builtins
import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from patchgate.tasks.analysis.testcode.symbolic.folding import fold
from patchgate.tasks.analysis.testcode.symbolic.terms import (
    DISPLAYS,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Term,
    get_value,
    make_constant,
    make_literal,
    make_name,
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


def decide_truth(term: Term) -> bool | None:
    """Return whether the term is true, or None if that is not known."""
    if term.volatile:
        return None
    if term.kind == "constant":
        return bool(term.payload)
    if is_class(term) or term.callee == "pytest.raises":
        return True
    if term.callee in ("isinstance", "issubclass", "inspect.isclass") and term.arguments:
        return _decide_type_check(term)
    if term.kind in DISPLAYS:
        return None if any(part.kind == "star" for part in term.parts) else bool(term.parts)
    if term.kind == "not":
        inner = decide_truth(term.parts[0])
        return None if inner is None else not inner
    if term.kind in ("and", "or"):
        decisive = term.kind == "or"
        truths = {decide_truth(part) for part in term.parts}
        if decisive in truths:
            return decisive
        return None if None in truths else not decisive
    if term.kind == "compare" and not any(part.volatile for part in term.parts):
        if _is_python_version(term.parts[0]):
            return _decide_version_check(term)
        return decide_comparison(term.name, *term.parts)
    return None


def _is_python_version(term: Term) -> bool:
    version = "sys.version_info"
    return term.name.startswith(version) or any(part.name == version for part in term.parts)


def is_class(term: Term) -> bool:
    """Go by the convention that only classes have names like `OutOfStock`."""
    name = term.last_name if term.kind in ("own", "name") else ""
    return term.kind == "class" or (name[:1].isupper() and not name.isupper())


def _decide_type_check(test: Term) -> bool | None:
    """Decide `isinstance`, `issubclass` or `isclass` on a known value.

    Parametrized tests often use these to tell a row that expects an exception from one that expects
    a value.
    """
    value, kinds = [*test.arguments, make_name("type")][:2]
    if test.callee == "issubclass":
        return (is_class(value) and kinds.name in ("Exception", "BaseException")) or None
    if (value.literal or value.kind in DISPLAYS) and not value.volatile and kinds.kind == "name":
        actual = type(value.payload).__name__ if value.kind == "constant" else value.kind
        related = hasattr(builtins, kinds.name) and kinds.name not in ("int", "object")
        if actual == kinds.name:
            return True
        return False if related else None
    return True if kinds.name == "type" and is_class(value) else None


@lru_cache(maxsize=256)
def _decide_version_check(comparison: Term) -> bool | None:
    """Decide a comparison with `sys.version_info` if every Python from 3.9 on agrees."""
    version, bound = comparison.parts
    whole = version.parts[0] if version.kind == "item" else version
    if whole.name not in ("sys.version_info", "sys.version_info.major"):
        return None
    answers = set()
    for minor in range(9, 50):
        value = make_constant(3) if whole.last_name == "major" else make_literal((3, minor, 0))
        answers.add(decide_comparison(comparison.name, substitute(version, whole, value), bound))
    return answers.pop() if len(answers) == 1 else None


def decide_comparison(relation: str, left: Term, right: Term) -> bool | None:
    if (
        right == NONE
        and relation in ("is", "is not")
        and (left.kind in DISPLAYS or decide_truth(left))
    ):
        return relation == "is not"
    if left == right and left.kind == "own" and relation in ("is", "is not"):
        return relation == "is"
    first, second = get_value(left), get_value(right)
    if first is UNKNOWN or second is UNKNOWN:
        return None
    try:
        return COMPARISONS[relation](first, second)
    except (TypeError, ValueError):
        return None


def negate(term: Term) -> Term:
    if (known := decide_truth(term)) is not None:
        return FALSE if known else TRUE
    if term.kind == "not":
        return term.parts[0]
    if term.kind == "compare":
        return Term("compare", OPPOSITES[term.name], term.parts)
    return Term("not", "", [term])


def conjoin(terms: Sequence[Term]) -> Term:
    """Join the terms with `and`."""
    if not terms:
        return TRUE
    return Term("and", "", terms) if len(terms) > 1 else terms[0]


def choose(condition: Term, then: Term, otherwise: Term) -> Term:
    """Return the term for `then if condition else otherwise`."""
    known = decide_truth(condition)
    if known is None and then != otherwise:
        return Term("if", "", [condition, then, otherwise])
    return otherwise if known is False else then


def merge_branches(condition: Term, then: Term | None, otherwise: Term | None) -> Term:
    """Return what a variable holds after two branches, either of which may have left it unset.

    For imports and definitions the first branch wins, since the second is usually a fallback.
    """
    if then and otherwise and then.kind not in ("function", "class", "module", "own", "name"):
        return choose(condition, then, otherwise)
    return then or otherwise or NONE


def substitute(term: Term, old: Term, new: Term) -> Term:
    """Replace `old` by `new` throughout the term, and simplify what results."""
    done = {old: new}

    def visit(part: Term) -> Term:
        if part not in done:
            parts = tuple(visit(inner) for inner in part.parts)
            done[part] = part if parts == part.parts else fold(part.kind, part.name, parts)
        return done[part]

    return visit(term)

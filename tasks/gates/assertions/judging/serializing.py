"""Recognises an equality that is checked on the JSON text of both sides.

`json.dumps(tags(1)) == json.dumps(["a"])` stands for `tags(1) == ["a"]`. Like `list(tags(1))`, it
also lets a tuple pass for a list.
"""

import re

from patchgate.tasks.analysis.testcode.symbolic.claims import Claim, read_comparison
from patchgate.tasks.analysis.testcode.symbolic.terms import Term

_LAYOUT_OPTIONS = {"indent", "separators", "sort_keys", "ensure_ascii"}
_COERCED_KEY = re.compile(r"-?(\d[\d.e+-]*|Infinity)|NaN|true|false|null")
"""JSON writes a key that is a number, a boolean or None as one of these strings."""


def read_serialized_equality(claim: Claim) -> list[Claim]:
    """Return what a claim about two JSON texts says of their values, or nothing for any other."""
    if claim.relation != "==":
        return []
    left, right = _find_dumped(claim.subject), _find_dumped(claim.expected)
    if left and right and (_is_plain_json(left) or _is_plain_json(right)):
        return read_comparison("==", left, right)
    return []


def _find_dumped(term: Term) -> Term | None:
    """Return the value in a call of `json.dumps`, unless an option can drop or convert data."""
    is_dump = term.callee == "json.dumps" and len(term.arguments) == 1
    return term.arguments[0] if is_dump and term.keywords.keys() <= _LAYOUT_OPTIONS else None


def _is_plain_json(value: Term) -> bool:
    """Whether the test spells the value out, with nothing that JSON would turn into another."""
    pending, seen = [value], set()
    while pending:
        term = pending.pop()
        if term in seen:
            continue
        seen.add(term)
        if term.kind in ("list", "dict", "star"):
            pending += term.parts
        elif term.kind == "if" or (term.kind == "pair" and _is_plain_key(term.parts[0])):
            pending += term.parts[1:]
        elif term.kind != "constant":
            return False
    return True


def _is_plain_key(key: Term) -> bool:
    return isinstance(key.payload, str) and not _COERCED_KEY.fullmatch(key.payload)

"""One form for built strings: `%`, `format`, `+`, `join` and f-strings all read the same."""

import itertools
import re
import string
from collections.abc import Sequence

from patchgate.tasks.analysis.testcode.symbolic.terms import Term, make_attribute, make_constant

MAX_VALUE_LENGTH = 10_000
"""Longer values are not computed, so that a test cannot exhaust our memory."""

_PERCENT = re.compile(r"%(?:\((\w+)\))?([-+ #0-9.]*)([a-zA-Z%])")


def is_text(term: Term) -> bool:
    return term.kind == "text" or (term.kind == "constant" and isinstance(term.payload, str))


def join_text(pieces: Sequence[Term]) -> Term:
    """Concatenate the pieces, merging neighbouring constants into one."""
    flat = [part for piece in pieces for part in (piece.parts if piece.kind == "text" else [piece])]
    if len(flat) + sum(len(part.name) for part in flat) > MAX_VALUE_LENGTH:
        return Term("long text", "", pieces)
    parts: list[Term] = []
    for plain, run in itertools.groupby(flat, lambda p: p.kind == "constant" and not p.volatile):
        if not plain:
            parts.extend(run)
        elif joined := "".join(str(part.payload) for part in run):
            parts.append(make_constant(joined))
    if len(parts) < 2 and all(part.kind == "constant" for part in parts):
        return parts[0] if parts else make_constant("")
    return Term("text", "", parts)


def format_field(value: Term, conversion: str | None, spec: Term) -> Term:
    """Return the term for the replacement field `{value!conversion:spec}`."""
    if conversion in ("r", "a"):
        plain = value.kind == "constant" and conversion == "r"
        value = (
            make_constant(value.name) if plain else Term("call", "", [Term("name", "repr"), value])
        )
    return value if spec.payload in ("", "d", "s") else Term("format", "", [value, spec])


def format_with_percent(template: str, given: Term) -> Term:
    """Read `template % given`. Raise LookupError if the values do not fit."""
    values = list(reversed(given.parts if given.kind == "tuple" else [given]))
    by_name = {p.parts[0].payload: p.parts[1] for p in given.parts if p.kind == "pair"}
    pieces, end = [], 0
    for found in _PERCENT.finditer(template):
        name, flags, style = found.groups()
        pieces.append(make_constant(template[end : found.start()]))
        end = found.end()
        if style == "%":
            pieces.append(make_constant("%"))
        else:
            spec = flags + ("" if style in "sri" else style)
            pieces.append(
                format_field(by_name[name] if name else values.pop(), style, make_constant(spec))
            )
    return join_text([*pieces, make_constant(template[end:])])


def format_with_braces(template: str, arguments: list[Term], keywords: dict[str, Term]) -> Term:
    """Read `template.format(...)`. Raise LookupError or ValueError on a misfit."""
    pieces, automatic = [], itertools.count()
    for before, name, spec, conversion in string.Formatter().parse(template):
        pieces.append(make_constant(before))
        if name is not None:
            root = re.split(r"[.\[]", name)[0]
            positional = not root or root.isdigit()
            value = arguments[int(root or next(automatic))] if positional else keywords[root]
            for member, index in re.findall(r"\.(\w+)|\[(\w+)\]", name):
                key = make_constant(int(index) if index.isdigit() else index)
                value = make_attribute(value, member) if member else Term("item", "", [value, key])
            pieces.append(format_field(value, conversion, make_constant(spec)))
    return join_text(pieces)

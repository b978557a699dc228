"""Writes a term as Python, briefly."""

from patchgate.tasks.analysis.testcode.symbolic.terms import NONE, Term, walk

MAX_WIDTH = 160
_BRACKETS = {"list": "[{}]", "tuple": "({})", "set": "{{{}}}", "dict": "{{{}}}"}


def show(term: Term, room: int = MAX_WIDTH) -> str:
    """Return the term as text of about `room` characters at most, with `...` for the rest."""
    text = _show(term, room) if room > 0 else "..."
    return text if len(text) <= room + 3 else text[: max(room, 0)] + "..."


def is_readable(term: Term) -> bool:
    """Whether `show` gives the whole term, with no placeholder for a value that is not known."""
    text, parts = show(term), list(walk(term))
    # Dots of the test's own, as in the text "Loading...", do not mean that something was left out.
    has_own_dots = any("..." in part.name for part in parts)
    is_whole = len(text) <= MAX_WIDTH and (has_own_dots or "..." not in text)
    return is_whole and not any(map(_is_placeholder, parts))


def _is_placeholder(term: Term) -> bool:
    is_numbered = term.kind in ("fixture", "parameter") and term.name.startswith("<")
    return is_numbered or term.kind in ("each", "comprehension", "raised")


def _show(term: Term, room: int) -> str:
    parts: list[str] = []
    for part in term.parts:
        text = show(part, room - 2) if room > 0 else "..."
        nested = part.kind in ("operator", "compare", "and", "or", "if")
        bare = term.kind not in ("operator", "attribute", "not")
        parts.append(f"({text})" if nested and not bare else text)
        room -= len(text) + 1
        if room < 0 and term.kind in (*_BRACKETS, "call") and len(parts) < len(term.parts):
            parts.append("...")
            break
    match term.kind, parts:
        case "call", [function, *arguments]:
            return f"{function}({', '.join(arguments)})"
        case "attribute", [owner]:
            return f"{owner}.{term.name}"
        case "keyword", [value]:
            return f"{term.name}={value}"
        case "item", [owner, index]:
            return f"{owner}[{index}]"
        case "slice", _:
            bounds = ["" if p == NONE else text for p, text in zip(term.parts, parts, strict=True)]
            return ":".join(bounds).removesuffix(":")
        case "pair", _:
            return ": ".join(parts)
        case "operator" | "compare", [left, right]:
            return f"{left} {term.name} {right}"
        case "operator", [operand]:
            return f"{term.name}{operand}"
        case "and" | "or", _:
            return f" {term.kind} ".join(parts)
        case "not" | "each" | "await", [operand]:
            return f"{term.kind} {operand}" if term.kind != "each" else f"<each of {operand}>"
        case "if", [condition, then, otherwise]:
            return f"{then} if {condition} else {otherwise}"
        case "comprehension", _:
            return f"[{' '.join(parts)}]"
        case "text", _:
            return " + ".join(parts)
        case "function" | "class", _:
            return term.payload.name
        case "tuple", [only]:
            return f"({only},)"
        case kind, _ if kind in _BRACKETS:
            return _BRACKETS[kind].format(", ".join(parts))
    return f"{term.name or term.kind}({', '.join(parts)})" if parts else term.name or term.kind

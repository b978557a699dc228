"""Sorts the literals of the code into those that an input may hold, and reads its patterns."""

import ast
import re
from collections.abc import Iterator
from typing import Any

MAY_BE_A_PATTERN = re.compile(r"\\[dwsbDWS]|\(\?|\[[^\]]+\][*+{]?|\([^)]*\|[^)]*\)")
IS_SURELY_A_PATTERN = re.compile(r"\\[dwsDWS]|\(\?[:=!<P]")
WORD = re.compile(r"(?<!\\)[^\W\d_]{2,}")
CHARACTER_CLASS = re.compile(r"\[\^?((?:\\.|[^\]\\])+)\]")
CLASS_MEMBER = re.compile(r"\\[a-zA-Z0-9]\w?|\\?([^\\])(?:-\\?([^\\]))?", re.DOTALL)
"""An escape such as `\\d`, a single character, or a range."""
ALTERNATIVE = re.compile(r"(?<=[(|:])[a-z]{2,}(?=[|)])")
MAX_TEXT_LENGTH = 40
"""A longer text is probably a message, and not something that an input holds."""
REPORTING_CALLS = ("warn", "warning", "debug", "info", "error", "exception", "print")


def parse_literal(text: str) -> Any:
    """Return the value that the outline wrote as Python, or None for infinity."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return None


def walk_literals(function: ast.AST) -> Iterator[tuple[ast.Constant, bool]]:
    """Yield each literal that is no message, and whether the code looks for it in a value."""
    waiting = [(function, False)]
    while waiting:
        node, is_sought = waiting.pop()
        match node:
            case ast.Constant():
                yield node, is_sought
                continue
            case ast.Raise() | ast.Expr(value=ast.Constant()):
                continue
            case ast.Call(func=ast.Attribute(attr=name)) if name in REPORTING_CALLS:
                continue
            case ast.Compare() | ast.MatchValue() | ast.Subscript() | ast.Call(ast.Attribute()):
                is_sought = True
        waiting += [(child, is_sought) for child in reversed([*ast.iter_child_nodes(node)])]


def list_class_edges(pattern: str) -> list[str]:
    """List the members of the pattern's character classes, and both sides of each range's ends."""
    edges = []
    for members in CHARACTER_CLASS.findall(pattern):
        for first, last in CLASS_MEMBER.findall(members):
            edges += [first, last]
            if last and " " < first <= last < "\ud7ff":
                edges += [chr(ord(first) - 1), chr(ord(last) + 1)]
    return list(filter(None, dict.fromkeys(edges)))

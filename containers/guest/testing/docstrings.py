"""Puts the base's doctests back into the candidate's source."""

from __future__ import annotations

import ast
import base64
import io
import tokenize
from collections.abc import Iterator
from importlib.util import decode_source
from typing import Any

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def restore_doctests(old: str, new: str) -> str | None:
    """Both files and the answer are in base64. The answer is None if no doctest was edited."""
    old_data, new_data = base64.b64decode(old), base64.b64decode(new)
    try:
        old_text, new_text = decode_source(old_data), decode_source(new_data)
        before = dict(_find_docstrings(ast.parse(old_text), ""))
        after = dict(_find_docstrings(ast.parse(new_text), ""))
    except (SyntaxError, ValueError):
        return None  # The build gate reports a file that does not compile.
    edits = [
        (node, before[name].value)
        for name, node in after.items()
        if name in before and ">>>" in before[name].value and before[name].value != node.value
    ]
    if not edits:
        return None
    # The syntax tree counts columns in bytes of UTF-8.
    lines = new_text.encode().split(b"\n")
    for node, text in sorted(edits, key=lambda edit: -edit[0].lineno):
        head = lines[node.lineno - 1][: node.col_offset]
        tail = lines[node.end_lineno - 1][node.end_col_offset :]
        lines[node.lineno - 1 : node.end_lineno] = [head + ascii(text).encode() + tail]
    encoding, _ = tokenize.detect_encoding(io.BytesIO(new_data).readline)
    return base64.b64encode(b"\n".join(lines).decode().encode(encoding)).decode()


def _find_docstrings(node: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Yield each docstring's node, with the dotted name of what it describes."""
    if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node) is not None:
        statement: Any = node.body[0]
        yield name, statement.value
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            inner = f"{name}.{child.name}" if isinstance(child, DEFINITIONS) else name
            yield from _find_docstrings(child, inner)

"""Gives one spelling to an annotation, so that `Optional[List[int]]` equals `list[int] | None`."""

from __future__ import annotations

import ast
import contextlib

from .static_typing import last_name

OLD_SPELLINGS = {
    **{name: name.lower() for name in ("List", "Dict", "Tuple", "Set", "FrozenSet", "Type")},
    "Deque": "deque",
    "DefaultDict": "defaultdict",
    "Text": "str",
}
TYPING_MODULES = ("typing", "typing_extensions", "t", "collections", "collections.abc", "abc")
HOLD_VALUES = ("Literal", "Annotated")
"""A string inside these is a value, and not the name of a type."""


def spell_annotation(node: ast.expr) -> str:
    return " | ".join(sorted(set(_list_alternatives(node))))


def _list_alternatives(node: ast.expr) -> list[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        with contextlib.suppress(SyntaxError, ValueError):
            return _list_alternatives(ast.parse(node.value, mode="eval").body)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return _list_alternatives(node.left) + _list_alternatives(node.right)
    if isinstance(node, ast.List):
        return [f"[{', '.join(map(spell_annotation, node.elts))}]"]
    if not isinstance(node, ast.Subscript):
        return [_spell_name(node)]
    name = _spell_name(node.value)
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if name in ("Optional", "Union"):
        alternatives = [one for part in parts for one in _list_alternatives(part)]
        return [*alternatives, "None"] if name == "Optional" else alternatives
    spell = ast.unparse if name in HOLD_VALUES else spell_annotation
    return [f"{name}[{', '.join(map(spell, parts))}]"]


def _spell_name(node: ast.expr) -> str:
    is_qualified = isinstance(node, ast.Attribute) and ast.unparse(node.value) in TYPING_MODULES
    name = last_name(node) if is_qualified else ast.unparse(node)
    return OLD_SPELLINGS.get(name, name)

"""Whether a value lies inside a declared type. The guest's `annotations` gives the vocabulary."""

from typing import Any

from patchgate.tasks.analysis.inputs.recipes import Node

SCALARS: dict[str, tuple[type, ...]] = {
    "none": (type(None),),
    "bool": (bool,),
    "int": (int, bool),
    "float": (float, int, bool),
    "str": (str,),
    "bytes": (bytes,),
}
HOLDERS = {
    "list": ("list",),
    "tuple": ("tuple",),
    "set": ("set", "frozenset"),
    "frozenset": ("frozenset",),
    "sequence": ("list", "tuple"),
    "iterable": ("list", "tuple", "set", "frozenset"),
    "iterator": (),
}


def conforms(node: Node, declared: list[Any]) -> bool:
    """True unless the recipe plainly shows otherwise."""
    kind, *inner = declared
    if kind == "union":
        return any(conforms(node, option) for option in inner)
    if kind in ("any", "unknown") or node.kind in ("variable", "item", "name", "attribute"):
        return True
    if kind == "literal":
        return node.kind != "literal" or any(ascii(node.value) == text for _, text, _ in inner)
    if kind in SCALARS:
        return node.kind == "literal" and type(node.value) in SCALARS[kind]
    if node.kind == "call":
        return True
    if kind in ("sequence", "iterable") and node.shape in ("str", "bytes", "dict"):
        return node.shape == "dict" or conforms(
            Node("literal", node.value[:1] if node.shape == "str" else 0), inner[0]
        )
    if kind in HOLDERS:
        return node.kind in HOLDERS[kind] and all(conforms(part, inner[0]) for part in node.parts)
    if kind == "fixed":
        same_length = node.kind == "tuple" and len(node.parts) == len(inner)
        return same_length and all(map(conforms, node.parts, inner))
    if kind == "dict":
        return node.kind == "dict" and all(all(map(conforms, p.parts, inner)) for p in node.parts)
    if kind == "record":
        fields = dict(inner)
        pairs = [pair.parts for pair in node.parts] if node.kind == "dict" else None
        return pairs is not None and all(
            key.kind == "literal" and key.value in fields and conforms(value, fields[key.value])
            for key, value in pairs
        )
    if kind == "class":
        return inner[0].partition(":")[0] in ("numbers", "typing", "collections.abc")
    return node.kind == "code"

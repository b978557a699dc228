"""The types that annotations declare, and whether a value lies inside one.

The guest reduces each annotation to JSON such as `["list", ["int"]]`, in `replay/annotations.py`.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

from patchgate.tasks.analysis.inputs.recipes import Node, literal, parse_recipe, write_recipe

TypeKind = Literal[
    "any",  # There is no annotation, or it is not understood.
    "unknown",  # A protocol or an abstract class, for which no value can be made.
    "none",
    "bool",
    "int",
    "float",
    "str",
    "bytes",
    "callable",
    # Each of these has one part, which is the type of its items.
    "list",
    "tuple",
    "set",
    "frozenset",
    "sequence",
    "iterable",
    "iterator",
    "dict",  # Its parts are the types of the keys and of the values.
    "fixed",  # A tuple with one part for each position.
    "record",  # A TypedDict with one part for each of its `field_names`.
    "union",  # Its parts are the alternatives.
    "literal",  # A Literal or an Enum, which allows only its `choices`.
    "class",  # Its `name` is "module:Class".
    # A text that matches the regular expression in `name`, and none of those in its parts. No
    # annotation gives this.
    "pattern",
]

PYTHON_TYPES: dict[TypeKind, tuple[type, ...]] = {
    "none": (type(None),),
    "bool": (bool,),
    "int": (int, bool),
    "float": (float, int, bool),
    "str": (str,),
    "bytes": (bytes,),
}
"""For each scalar type, the literals that it accepts."""
NODE_KINDS: dict[TypeKind, tuple[str, ...]] = {
    "list": ("list",),
    "tuple": ("tuple",),
    "set": ("set", "frozenset"),
    "frozenset": ("frozenset",),
    "sequence": ("list", "tuple"),
    "iterable": ("list", "tuple", "set", "frozenset"),
    "iterator": (),
}
"""For each collection type, the kinds of recipe that it accepts."""
ABSTRACT_MODULES = ("numbers", "typing", "collections.abc")
"""A plain literal or collection may be an instance of a class from one of these."""
KEEP_THEIR_ITEMS = ("builtins:iter", "collections:deque")


@dataclass(frozen=True)
class DeclaredType:
    """The comments in `TypeKind` say which fields each kind uses."""

    kind: TypeKind
    parts: tuple["DeclaredType", ...] = ()
    name: str = ""
    field_names: tuple[str, ...] = ()
    choices: tuple[Node, ...] = ()

    @classmethod
    def from_json(cls, written: list[Any]) -> Self:
        kind, *rest = written
        match kind:
            case "class" | "pattern":
                return cls(kind, tuple(map(cls.from_json, rest[1:])), name=rest[0])
            case "literal":
                return cls(kind, choices=tuple(map(parse_recipe, rest)))
            case "record":
                parts = tuple(cls.from_json(part) for _, part in rest)
                return cls(kind, parts, field_names=tuple(name for name, _ in rest))
        return cls(kind, tuple(map(cls.from_json, rest)))

    def to_json(self) -> list[Any]:
        match self.kind:
            case "class" | "pattern":
                return [self.kind, self.name, *(part.to_json() for part in self.parts)]
            case "literal":
                return [self.kind, *map(write_recipe, self.choices)]
            case "record":
                return [self.kind, *([name, part.to_json()] for name, part in self.fields.items())]
        return [self.kind, *(part.to_json() for part in self.parts)]

    @cached_property
    def key(self) -> str:
        """The name under which the values drawn for this type are stored."""
        return json.dumps(self.to_json())

    @property
    def fields(self) -> dict[str, "DeclaredType"]:
        return dict(zip(self.field_names, self.parts, strict=False))

    @property
    def alternatives(self) -> tuple["DeclaredType", ...]:
        return self.parts if self.kind == "union" else (self,)

    @property
    def is_informative(self) -> bool:
        """Whether it says which values to make."""
        return self.kind not in ("any", "unknown")

    @property
    def is_fully_declared(self) -> bool:
        """This is true of `list[int]`, and false of a bare `list` or of `dict[str, Any]`."""
        if self.kind in ("literal", "class", "record"):
            return True
        if self.kind == "callable" or not self.is_informative:
            return False
        return all(part.is_fully_declared for part in self.parts)

    def accepts(self, node: Node) -> bool:
        """Return True unless the recipe plainly shows that its value lies outside this type."""
        kind = self.kind
        if node.kind == "file":
            return self.accepts(literal(node.value))
        if kind == "union":
            return any(part.accepts(node) for part in self.parts)
        if not self.is_informative or node.kind in ("variable", "item", "name", "attribute"):
            return True
        if kind == "literal":
            # The values are compared as text, because 1 == 1.0 == True.
            allowed = (ascii(choice.value) for choice in self.choices if choice.kind == "literal")
            return node.kind != "literal" or ascii(node.value) in allowed
        if kind in PYTHON_TYPES:
            return node.kind == "literal" and type(node.value) in PYTHON_TYPES[kind]
        if node.shape in KEEP_THEIR_ITEMS and kind in NODE_KINDS and len(node.parts) == 2:
            items = node.parts[1]
            return items.kind not in ("list", "tuple") or all(
                map(self.parts[0].accepts, items.parts)
            )
        if node.kind == "call":
            return True  # The recipe does not say what the call returns.
        if kind == "class":
            return self.name.partition(":")[0] in ABSTRACT_MODULES
        if kind == "callable":
            return node.kind == "code"
        return self._accepts_collection(node)

    def _accepts_collection(self, node: Node) -> bool:
        if self.kind == "fixed":
            return node.kind == "tuple" and self._accepts_by_position(node)
        if self.kind == "dict":
            return node.kind == "dict" and all(map(self._accepts_by_position, node.parts))
        if self.kind == "record":
            fields = self.fields
            return node.kind == "dict" and all(
                key.kind == "literal" and key.value in fields and fields[key.value].accepts(value)
                for key, value in (pair.parts for pair in node.parts)
            )
        item_type = self.parts[0]
        if self.kind in ("sequence", "iterable"):
            match node.shape:
                case "dict":
                    return True
                case "str":
                    return item_type.accepts(literal(node.value[:1]))
                case "bytes":
                    return item_type.accepts(literal(0))
        return node.kind in NODE_KINDS[self.kind] and all(map(item_type.accepts, node.parts))

    def _accepts_by_position(self, node: Node) -> bool:
        return len(node.parts) == len(self.parts) and all(
            declared.accepts(part) for declared, part in zip(self.parts, node.parts, strict=True)
        )


ANY = DeclaredType("any")
INT = DeclaredType("int")
STR = DeclaredType("str")

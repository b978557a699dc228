"""Classes, instances and modules of test code, and looking a name up in one."""

import ast
from dataclasses import dataclass, field
from functools import cached_property

from patchgate.tasks.gates.assertions.reading.terms import Term, attribute, value_of
from patchgate.tasks.gates.assertions.reading.trace import Condition, Frame


@dataclass(eq=False)
class Class:
    node: ast.ClassDef
    body: Frame
    bases: list[Term]
    decorators: list[Term]
    conditions: tuple[Condition, ...]

    @property
    def name(self) -> str:
        return self.node.name

    @cached_property
    def lineage(self) -> list["Class"]:
        """This class and its bases in test code, each before its own bases."""
        inherited = [c for b in self.bases if b.kind == "class" for c in b.payload.lineage]
        return [self, *reversed(dict.fromkeys(reversed(inherited)))]

    @cached_property
    def is_unittest(self) -> bool:
        outside = (b for c in self.lineage for b in c.bases if b.kind != "class")
        return any("Test" in base.last_name for base in outside)

    def find(self, name: str, after: "Class | None" = None) -> Term | None:
        start = self.lineage.index(after) + 1 if after in self.lineage else 0
        return next(
            (c.body.names[name] for c in self.lineage[start:] if name in c.body.names), None
        )


@dataclass(eq=False)
class Instance:
    """`self` in a test, or what `super()` makes of it."""

    owner: Class
    attributes: dict[str, Term] = field(default_factory=dict)
    after: Class | None = None

    @property
    def term(self) -> Term:
        return Term("self", "self", payload=self)


def member(owner: Term, name: str) -> Term:
    if owner.kind == "self":
        instance: Instance = owner.payload
        if name in instance.attributes:
            return instance.attributes[name]
        if found := instance.owner.find(name, instance.after):
            return _bound(found, Instance(instance.owner, instance.attributes).term)
    elif owner.kind == "class":
        if not owner.own and (found := owner.payload.find(name)):
            return found.payload.through(owner) if found.kind == "function" else found
    elif owner.kind == "call" and not owner.parts[0].own and (found := _of_record(owner, name)):
        return found
    elif owner.kind in ("module", "test module"):
        return owner.payload.member(owner, name)
    elif owner.parts and name in _HELD.get(owner.kind, ()):
        return owner.parts[0]
    return attribute(owner, name)


_HELD = {"context": ("value", "exception", "warning"), "request": ("param",)}


def _of_record(made: Term, name: str) -> Term | None:
    """A field of a row that is a named tuple or data class, or a checking method of a helper."""
    maker, fields = made.parts[0], []
    if maker.kind == "class":
        found = maker.payload.find(name)
        if found and found.kind == "function":
            return _bound(found, made) if found.payload.asserts else None
        body = maker.payload.node.body
        fields = [getattr(s.target, "id", "") for s in body if isinstance(s, ast.AnnAssign)]
        if name in fields and not maker.payload.find("__init__"):
            return made.argument(fields.index(name), name) or found
    elif maker.callee == "collections.namedtuple" and maker.kind == "call":
        listed = value_of(maker.argument(1, "field_names"))
        fields = listed.replace(",", " ").split() if isinstance(listed, str) else listed
        if isinstance(fields, list | tuple) and name in fields:
            return made.argument(fields.index(name), name)
    return None


def _bound(value: Term, instance: Term) -> Term:
    return value.payload.through(instance) if value.kind == "function" else value

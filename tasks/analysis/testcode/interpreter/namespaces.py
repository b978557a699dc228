"""Classes, instances and modules of test code, and looking a name up in one."""

import ast
from dataclasses import dataclass, field
from functools import cached_property

from patchgate.tasks.analysis.testcode.interpreter.trace import Condition, Frame
from patchgate.tasks.analysis.testcode.symbolic.terms import Term, get_value, make_attribute


@dataclass(eq=False)
class ClassValue:
    """A class that test code defines."""

    node: ast.ClassDef
    body: Frame
    bases: list[Term]
    decorators: list[Term]
    conditions: tuple[Condition, ...]

    @property
    def name(self) -> str:
        return self.node.name

    @cached_property
    def lineage(self) -> list["ClassValue"]:
        """This class and its bases in test code, each before its own bases."""
        inherited = [c for b in self.bases if b.kind == "class" for c in b.payload.lineage]
        return [self, *reversed(dict.fromkeys(reversed(inherited)))]

    @cached_property
    def is_unittest(self) -> bool:
        outside = (b for c in self.lineage for b in c.bases if b.kind != "class")
        return any("Test" in base.last_name for base in outside)

    def find(self, name: str, after: "ClassValue | None" = None) -> Term | None:
        """Look up a name along the lineage. With `after`, start behind that class, as `super()`
        does.
        """
        start = self.lineage.index(after) + 1 if after in self.lineage else 0
        return next(
            (c.body.names[name] for c in self.lineage[start:] if name in c.body.names), None
        )


@dataclass(eq=False)
class InstanceValue:
    """`self` in a test, or what `super()` makes of it."""

    owner: ClassValue
    attributes: dict[str, Term] = field(default_factory=dict)
    after: ClassValue | None = None

    @property
    def term(self) -> Term:
        return Term("self", "self", payload=self)


def get_member(owner: Term, name: str) -> Term:
    """Return the term for `owner.name`, resolved if test code shows what it is."""
    if owner.kind == "self":
        instance: InstanceValue = owner.payload
        if name in instance.attributes:
            return instance.attributes[name]
        if found := instance.owner.find(name, instance.after):
            return _bind_if_method(found, InstanceValue(instance.owner, instance.attributes).term)
    elif owner.kind == "class":
        if not owner.from_project and (found := owner.payload.find(name)):
            return found.payload.bind_to(owner) if found.kind == "function" else found
    elif (
        owner.kind == "call"
        and not owner.parts[0].from_project
        and (found := _get_record_member(owner, name))
    ):
        return found
    elif owner.kind in ("module", "test module"):
        return owner.payload.get_member(owner, name)
    elif owner.parts and name in _HELD.get(owner.kind, ()):
        return owner.parts[0]
    return make_attribute(owner, name)


_HELD = {"context": ("value", "exception", "warning"), "request": ("param",)}
"""The attributes that give the one part of such a term, as `excinfo.value` gives the error."""


def _get_record_member(made: Term, name: str) -> Term | None:
    """Resolve a field of a named tuple or data class, or a helper object's method."""
    maker, fields = made.parts[0], []
    if maker.kind == "class":
        found = maker.payload.find(name)
        if found and found.kind == "function":
            is_followed = found.payload.asserts or found.payload.is_plain_helper
            return _bind_if_method(found, made) if is_followed else None
        body = maker.payload.node.body
        fields = [getattr(s.target, "id", "") for s in body if isinstance(s, ast.AnnAssign)]
        if name in fields and not maker.payload.find("__init__"):
            return made.get_argument(fields.index(name), name) or found
    elif maker.callee == "collections.namedtuple" and maker.kind == "call":
        listed = get_value(maker.get_argument(1, "field_names"))
        fields = listed.replace(",", " ").split() if isinstance(listed, str) else listed
        if isinstance(fields, list | tuple) and name in fields:
            return made.get_argument(fields.index(name), name)
    return None


def _bind_if_method(value: Term, instance: Term) -> Term:
    return value.payload.bind_to(instance) if value.kind == "function" else value

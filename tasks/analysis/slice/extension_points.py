"""Finds the classes and members that a project invites its users to subclass and to override."""

import re
from collections.abc import Iterable
from functools import cached_property

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout
from patchgate.tasks.analysis.slice.mentions import list_documents
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project

INVITATION = (
    rb"(?i:\bsub-?class|\binherit from|\boverrid(?:e|ing) (?:this|these|`|:meth)"
    rb"|\bbe overrid+en(?! (?:by|with|via|using|through|per|on)\b))"
)
"""Docs also speak of overriding a default or a setting, which invites no subclass."""


def list_own_members(method: Symbol) -> list[str]:
    """Return the names that it looks up on `self` or `cls`."""
    parts = (name.split(".") for name in method.facts["names"])
    return sorted({one[1] for one in parts if one[0] in ("self", "cls") and len(one) > 1})


class ExtensionPoints:
    def __init__(self, project: Project, tree: Tree, layout: Layout) -> None:
        self._project = project
        self._tree = tree
        self._layout = layout

    def is_for_subclassing(self, owner: Symbol) -> bool:
        """Tell whether the docs offer the class, and they or its source speak of subclasses."""
        if not self._project.is_documented(owner):
            return False
        name = re.escape(owner.member.encode())
        in_a_document = re.compile(
            rb"class \w+\([\w., ]*\b%s\b|%s" % (name, _write_invitation(name))
        )
        return bool(
            re.search(INVITATION, self._read(owner))
            or any(map(in_a_document.search, self._documents))
        )

    def is_hook(self, member: Symbol) -> bool:
        """Tell whether a method or a class's constant is there to be replaced in a subclass."""
        owner, name = self._project.owner(member), re.escape(member.member.encode())
        if owner is None or member.member.startswith("_"):
            return False
        if not self.is_for_subclassing(owner):
            return False
        invitation = _write_invitation(name)
        replacement = re.compile(rb"(?m)^ +(def %s\(|%s = )|%s" % (name, name, invitation))
        return bool(
            member.facts.get("is_abstract")
            or len(self.list_versions(member)) > 1
            or (member.kind == "function" and re.search(INVITATION, self._read(member)))
            or re.search(invitation, self._read(owner))
            or any(map(replacement.search, self._documents))
        )

    def list_versions(self, member: Symbol) -> list[Symbol]:
        """Return the member, and those that replace it in the project's own subclasses."""
        owner = self._project.owner(member)
        family = self._project.family(owner) if owner else []
        return [own for one in family if (own := self._project.find(f"{one.key}.{member.member}"))]

    def list_hooks_behind(self, user: Symbol, names: Iterable[str]) -> list[Symbol]:
        """Return the hooks that a method comes to by reading these members of its own object."""
        reached = [member for name in names for member in self._list_inherited(user, name)]
        for member in reached:
            further = (self._list_inherited(user, name) for name in list_own_members(member))
            reached += [one for some in further for one in some if one not in reached]
        return list(filter(self.is_hook, reached))

    def _list_inherited(self, user: Symbol, name: str) -> list[Symbol]:
        """Return the members of that name in the class of this method, and in its ancestors."""
        owners = list(filter(None, [self._project.owner(user)]))
        for owner in owners:
            module = self._project.modules[owner.path]
            resolved = (
                self._project.resolve(module, base) for base in owner.facts.get("bases", ())
            )
            owners += [one[-1] for one in resolved if one and one[-1] not in owners]
        return [own for one in owners if (own := self._project.find(f"{one.key}.{name}"))]

    def _read(self, symbol: Symbol) -> bytes:
        lines = self._tree[symbol.path].data.splitlines()
        return b"\n".join(lines[symbol.line - 1 : symbol.end])

    @cached_property
    def _documents(self) -> list[bytes]:
        return list_documents(self._tree, self._layout)


def _write_invitation(name: bytes) -> bytes:
    """Write a pattern for a line that holds both an invitation and this escaped name."""
    return rb"\b%s\b.*%s|%s.*\b%s\b" % (name, INVITATION, INVITATION, name)

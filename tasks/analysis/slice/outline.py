"""A project's symbols, as the guest outlines them."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout

MODULE_CODE = "<module>"


class Statement(NamedTuple):
    line: int
    column: int
    end: int
    digest: str
    literals: list[str]


@dataclass(frozen=True, eq=False)
class Symbol:
    """`kind` is function, class, constant, alias, import or script."""

    path: str
    module: str | None
    name: str
    facts: Mapping[str, Any]

    @property
    def key(self) -> str:
        return f"{self.module or self.path}:{self.name}"

    @property
    def kind(self) -> str:
        return self.facts["kind"]

    @property
    def line(self) -> int:
        return self.facts["line"]

    @property
    def end(self) -> int:
        return self.facts["end"]

    @property
    def owner(self) -> str:
        """The name of the class that holds it, if any."""
        return self.name.rpartition(".")[0]

    @property
    def member(self) -> str:
        return self.name.rpartition(".")[2]

    @cached_property
    def statements(self) -> list[Statement]:
        return [Statement(**statement) for statement in self.facts["statements"]]

    @property
    def digests(self) -> list[str]:
        return [statement["digest"] for statement in self.facts["statements"]]


def stand_in(path: str, module: str | None, name: str, kind: str) -> Symbol:
    """A symbol for a change that no statement holds."""
    empty = dict.fromkeys(("statements", "names", "attributes"), ())
    return Symbol(path, module, name, {"kind": kind, "line": 1, "end": 1, **empty})


@dataclass(frozen=True, eq=False)
class Module:
    path: str
    name: str | None
    facts: Mapping[str, Any]

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        found = self.facts["symbols"].items()
        return {name: Symbol(self.path, self.name, name, facts) for name, facts in found}

    @property
    def exports(self) -> list[str] | None:
        return self.facts["exports"]

    @property
    def is_package(self) -> bool:
        return self.path.endswith("__init__.py")

    def absolute(self, level: int, module: str | None) -> str:
        """The module that an import statement here names."""
        if not level:
            return module or ""
        parts = (self.name or "").split(".")
        package = parts[: len(parts) - level + self.is_package]
        return ".".join([*package, *filter(None, [module])])


def encoded_sources(tree: Tree, paths: list[str]) -> dict[str, str]:
    return {path: base64.b64encode(tree[path].data).decode() for path in paths}


def modules_of(outlines: Mapping[str, Any], layout: Layout) -> dict[str, Module]:
    """By path, leaving out files that do not parse."""
    return {
        path: Module(path, layout.module_name(path), facts)
        for path, facts in outlines.items()
        if facts is not None
    }

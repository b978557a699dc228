"""What can be called on the base, with which parameters, and whether users may call it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step, node_from, value_of
from patchgate.tasks.analysis.inputs.source import OPERATORS, operands
from patchgate.tasks.analysis.slice.project import Project, looks_private

ANY = ["any"]
POSITIONAL = ("positional_only", "positional_or_keyword")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str = "positional_only"
    optional: bool = False
    default: Node | None = None
    type: list[Any] = field(default_factory=lambda: ANY)

    @property
    def is_variadic(self) -> bool:
        return self.kind.startswith("var_")


class Signature:
    """`kind` is function, method, property, class or constant."""

    def __init__(self, target: str, facts: Mapping[str, Any]) -> None:
        self.target = target
        self.kind: str = facts.get("kind", "function")
        self.members: dict[str, str] = facts.get("members", {})
        self.ancestors: list[str] = facts.get("ancestors", [])
        self.words: list[str] = facts.get("words", [])
        self.documented_errors: list[str] = facts.get("documented_errors", [])
        returns = facts.get("returns", ANY)
        self.makes: str | None = returns[1] if returns[0] == "class" else None
        self.parameters = [
            Parameter(**{**given, "default": given["default"] and node_from(given["default"])})
            for given in facts.get("parameters", [])
        ]
        self.member = target.rpartition(".")[2] if self.kind in ("method", "property") else ""
        if self.member in OPERATORS:
            named = [p for p in self.parameters if p.kind in POSITIONAL]
            padded = [*named, Parameter("key"), Parameter("value")][: operands(self.member)]
            self.parameters = [Parameter(p.name, type=p.type) for p in padded]
        self.positional = [p for p in self.parameters if p.kind in POSITIONAL]
        self.by_name = {p.name: p for p in self.parameters if not p.is_variadic}
        options = (p for p in self.by_name.values() if p.optional and p.kind != "positional_only")
        self._options = [option for option in options if not option.name.startswith("_")]
        self.more = next((p for p in self.parameters if p.kind == "var_positional"), None)
        self.more_keywords = next((p for p in self.parameters if p.kind == "var_keyword"), None)

    def parameter(self, index: int, argument: Node) -> Parameter:
        if argument.kind == "keyword":
            found = self.by_name.get(argument.value) or self.more_keywords
            return found or Parameter(argument.value)
        if index < len(self.positional):
            return self.positional[index]
        return self.more or Parameter(f"argument{index}")

    def bound(self, step: Step) -> Iterator[tuple[Parameter, Node]]:
        for index, argument in enumerate(step.arguments):
            yield self.parameter(index, argument), value_of(argument)

    def unused(self, step: Step) -> list[Parameter]:
        """Options that the step leaves at their defaults."""
        given = self._options and {parameter.name for parameter, _ in self.bound(step)}
        return [option for option in self._options if option.name not in given]


class Catalog:
    def __init__(
        self, described: Mapping[str, Any], project: Project, tested: Iterable[str]
    ) -> None:
        self.signatures = {target: Signature(target, facts) for target, facts in described.items()}
        self._project = project
        self._tested = {_top_level(target) for target in tested}
        self.packages = project.packages
        self._aliases: dict[str, str | None] = {}

    def __getitem__(self, target: str) -> Signature:
        return self.signatures.get(target) or Signature(target, {})

    def named(self, public_name: str) -> Signature:
        return self._by_public_name.get(public_name) or self[public_name]

    @cached_property
    def _by_public_name(self) -> dict[str, Signature]:
        classes = (one for one in self.signatures.values() if one.kind == "class")
        return {self._alias(one.target) or one.target: one for one in classes}

    def is_a(self, made: str | None, wanted: str) -> bool:
        return made is not None and wanted in (made, *self[made].ancestors)

    def publicly(self, node: Node) -> Node:
        """The same value under public names, where there are any."""
        if node.kind == "name":
            return Node("name", self._alias(node.value) or node.value)
        return node._replace(parts=tuple(map(self.publicly, node.parts)))

    def is_public(self, case: Case) -> bool:
        """Whether a user of the project could have written every step."""
        return not any(
            (node.kind == "name" and self._alias(node.value) is None)
            or (node.kind in ("attribute", "keyword") and looks_private(node.value))
            for step in case
            for node in step.nodes()
        )

    def _alias(self, target: str) -> str | None:
        if target not in self._aliases:
            self._aliases[target] = self._find_alias(target)
        return self._aliases[target]

    def _find_alias(self, target: str) -> str | None:
        module, _, name = target.partition(":")
        if module.partition(".")[0] not in self.packages:
            return target
        symbol = self._project.find(_top_level(target))
        if symbol is None or symbol.kind == "import":
            offered = name in self._project.exports_of(module)
            return target if offered or not looks_private(f"{module}.{name}") else None
        if looks_private(name.partition(".")[2]):
            return None
        if public := self._project.public_name(symbol):
            return ":".join(public) + name[len(symbol.name) :]
        # Projects often leave names out of `__all__` that their own tests treat as the interface.
        tested = _top_level(target) in self._tested
        return target if tested and not looks_private(f"{module}.{name}") else None


def _top_level(target: str) -> str:
    module, _, name = target.partition(":")
    return f"{module}:{name.partition('.')[0]}"

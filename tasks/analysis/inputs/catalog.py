"""Says what can be called on the base, with which parameters, and whether users may call it.

A target is the key of something callable: "module:function", "module:Class" or
"module:Class.method".
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

from patchgate.tasks.analysis.inputs.declared_types import ANY, DeclaredType
from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step, parse_recipe, value_of
from patchgate.tasks.analysis.inputs.source import OPERATORS, count_operands
from patchgate.tasks.analysis.slice.project import Project, looks_private

ParameterKind = Literal[
    "positional_only", "positional_or_keyword", "var_positional", "keyword_only", "var_keyword"
]
TargetKind = Literal["function", "method", "property", "class", "constant", "command"]
"""A command of click's takes a command line, and not the arguments of the function inside it."""
POSITIONAL = ("positional_only", "positional_or_keyword")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: ParameterKind = "positional_only"
    optional: bool = False
    default: Node | None = None
    """This is None for an optional parameter too, if its default has no recipe."""
    type: DeclaredType = ANY

    @classmethod
    def from_json(cls, described: Mapping[str, Any]) -> Self:
        return cls(
            name=described["name"],
            kind=described["kind"],
            optional=described["optional"],
            default=parse_recipe(described["default"]) if described["default"] else None,
            type=DeclaredType.from_json(described["type"]),
        )

    @property
    def is_variadic(self) -> bool:
        return self.kind in ("var_positional", "var_keyword")

    @property
    def is_option(self) -> bool:
        """Tell whether a user may pass it by name or leave it out."""
        return self.optional and self.kind != "positional_only" and not self.name.startswith("_")


class Signature:
    """How to call one target. `facts` is what the guest's `replay/describe.py` says about it."""

    def __init__(self, target: str, facts: Mapping[str, Any]) -> None:
        self.target = target
        self.kind: TargetKind = facts.get("kind", "function")
        self.members: dict[str, str] = facts.get("members", {})
        """For a class, the target of each method and property, by its name."""
        self.ancestors: list[str] = facts.get("ancestors", [])
        self.quoted_words: list[str] = facts.get("words", [])
        """The words that the docstring puts in quotes, which are often the values of an option."""
        self.documented_errors: list[str] = facts.get("documented_errors", [])
        returns = DeclaredType.from_json(facts["returns"]) if "returns" in facts else ANY
        self.makes = returns.name if returns.kind == "class" else None
        """The class of the result, if that is known."""
        self.member = target.rpartition(".")[2] if self.kind in ("method", "property") else ""
        self.parameters = [Parameter.from_json(one) for one in facts.get("parameters", [])]
        if self.member in OPERATORS:
            self.parameters = _keep_operands(self.parameters, count_operands(self.member))
        self.positional = [one for one in self.parameters if one.kind in POSITIONAL]
        self.by_name = {one.name: one for one in self.parameters if not one.is_variadic}
        by_kind = {one.kind: one for one in self.parameters}
        self.var_positional = by_kind.get("var_positional")
        self.var_keyword = by_kind.get("var_keyword")
        self._options = [one for one in self.by_name.values() if one.is_option]

    def find_parameter(self, index: int, argument: Node) -> Parameter:
        """Return the parameter that takes an argument, or a stand-in if the signature has none."""
        if argument.kind == "keyword":
            return self.by_name.get(argument.value) or self.var_keyword or Parameter(argument.value)
        if index < len(self.positional):
            return self.positional[index]
        return self.var_positional or Parameter(f"argument{index}")

    def bind(self, step: Step) -> Iterator[tuple[Parameter, Node]]:
        """Yield the parameter and the value of each of the step's arguments."""
        for index, argument in enumerate(step.arguments):
            yield self.find_parameter(index, argument), value_of(argument)

    def list_unused_options(self, step: Step) -> list[Parameter]:
        """List the options that the step leaves at their defaults."""
        if not self._options:
            return []
        given = {parameter.name for parameter, _ in self.bind(step)}
        return [option for option in self._options if option.name not in given]


def _keep_operands(parameters: list[Parameter], count: int) -> list[Parameter]:
    """An operator passes exactly its operands, by position, whatever the method could take."""
    positional = [parameter for parameter in parameters if parameter.kind in POSITIONAL]
    padded = [*positional, Parameter("key"), Parameter("value")]
    return [Parameter(parameter.name, type=parameter.type) for parameter in padded[:count]]


class Catalog:
    """The signatures by target. `tested` names the targets that the tests call directly."""

    def __init__(
        self, described: Mapping[str, Any], project: Project, tested: Iterable[str]
    ) -> None:
        self.signatures = {target: Signature(target, facts) for target, facts in described.items()}
        self._project = project
        self._tested = {_strip_member(target) for target in tested}
        self.packages = project.packages
        self._public_names: dict[str, str | None] = {}
        self._helper_methods: dict[str, bool] = {}

    def __getitem__(self, target: str) -> Signature:
        return self.signatures.get(target) or Signature(target, {})

    def get_class(self, public_name: str) -> Signature:
        """Look a class up by the name that a recipe uses, which may not be its target."""
        return self._by_public_name.get(public_name) or self[public_name]

    @cached_property
    def _by_public_name(self) -> dict[str, Signature]:
        classes = (one for one in self.signatures.values() if one.kind == "class")
        return {self._get_public_name(one.target) or one.target: one for one in classes}

    def is_a(self, made: str | None, wanted: str) -> bool:
        """Tell whether the class `made` is the class `wanted` or a subclass of it."""
        return made is not None and wanted in (made, *self[made].ancestors)

    def use_public_names(self, node: Node) -> Node:
        """Return the same value, written with the names that users import where there are any."""
        if node.kind == "name":
            return Node("name", self._get_public_name(node.value) or node.value)
        if not node.parts:
            return node  # Many cases share it, and a copy for each would cost memory.
        return node._replace(parts=tuple(map(self.use_public_names, node.parts)))

    def is_public(self, case: Case) -> bool:
        """Tell whether a user of the project could have written every step."""
        if any(self._is_helper_method(step.target) for step in case):
            return False
        return not any(
            (node.kind == "name" and self._get_public_name(node.value) is None)
            or (node.kind in ("attribute", "keyword") and looks_private(node.value))
            for step in case
            for node in step.nodes()
        )

    def is_internal(self, target: str) -> bool:
        """Tell whether it is one of the project's own parts, and public only to its tests."""
        return self._project.is_internal(target)

    def is_spelled_out(self, text: str) -> bool:
        """Tell whether the project's code holds this very string."""
        return repr(text) in self._literals

    def knows_keyword(self, name: str) -> bool:
        """Tell whether the project's code has it as a string or as a parameter."""
        return self.is_spelled_out(name) or name in self._parameters

    @cached_property
    def _parameters(self) -> set[str]:
        return {name for symbol in self._project.symbols() for name in symbol.parameters}

    @cached_property
    def _literals(self) -> set[str]:
        statements = (one for symbol in self._project.symbols() for one in symbol.statements)
        return {literal for statement in statements for literal in statement.literals}

    def _is_helper_method(self, target: str) -> bool:
        if target not in self._helper_methods:
            self._helper_methods[target] = self._project.is_member_public_by_accident(target)
        return self._helper_methods[target]

    def _get_public_name(self, target: str) -> str | None:
        if target not in self._public_names:
            self._public_names[target] = self._find_public_name(target)
        return self._public_names[target]

    def _find_public_name(self, target: str) -> str | None:
        """Return the name under which users import the target, or None if it is private."""
        module, _, name = target.partition(":")
        if module.partition(".")[0] not in self.packages:
            return target
        symbol = self._project.find(_strip_member(target))
        if symbol is None or symbol.kind == "import":
            offered = name in self._project.exports_of(module)
            return target if offered or not looks_private(f"{module}.{name}") else None
        if looks_private(name.partition(".")[2]):
            return None
        if public := self._project.public_name(symbol):
            return ":".join(public) + name[len(symbol.name) :]
        # Projects often leave names out of `__all__` that their own tests treat as the interface.
        # A test that only calls what a decorator returned does not name the function.
        tested = _strip_member(target) in self._tested and self._project.is_mentioned(symbol)
        return target if tested and not looks_private(f"{module}.{name}") else None


def _strip_member(target: str) -> str:
    module, _, name = target.partition(":")
    return f"{module}:{name.partition('.')[0]}"

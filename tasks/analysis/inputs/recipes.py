"""Inputs as recipes: trees of literals, names and calls, which read well and survive a refactor."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, Literal, NamedTuple, cast

NodeKind = Literal[
    "literal",  # `value` is None, a bool, a number, a text or bytes.
    "name",  # `value` is "module:name", of something that can be imported.
    "variable",  # `value` is the name of the earlier step whose result this is.
    "code",  # `value` is the source of a lambda.
    # The `parts` of these four are their items.
    "list",
    "tuple",
    "set",
    "frozenset",
    "dict",  # Its `parts` are pairs.
    "pair",  # Its `parts` are a key and a value.
    "call",  # Its `parts` are the function and then the arguments.
    "keyword",  # An argument that is passed by name, as in `value=parts[0]`.
    "attribute",  # This is `parts[0].value`.
    "item",  # This is `parts[0][value]`.
    "file",  # This is the path of a new file, with `value` as its name and `parts[0]` as its text.
    "hole",  # It stands for an argument that could not be recorded.
]
StepStyle = Literal["call", "get", "set"]
COLLECTIONS = ("list", "tuple", "set", "frozenset")
MAX_NODES = 1600
"""A value that has grown past this is too large to try."""
MAX_LITERALS_KEPT = 4096
Place = tuple[int, ...]
"""The way from a node down to one of its descendants, as an index into `parts` at each level."""


class Node(NamedTuple):
    """A value, written as the way to make it. `NodeKind` says what the other two fields hold."""

    kind: NodeKind
    value: Any = None
    parts: tuple["Node", ...] = ()

    def walk(self, place: Place = ()) -> Iterator[tuple[Place, "Node"]]:
        yield place, self
        for index, part in enumerate(self.parts):
            yield from part.walk((*place, index))

    def count_nodes(self) -> int:
        """Count no further than MAX_NODES, since parts that are shared can add up to billions."""
        return sum(1 for _ in islice(self.walk(), MAX_NODES))

    def replace_at(self, place: Place, new: "Node") -> "Node":
        if not place:
            return new
        parts = list(self.parts)
        parts[place[0]] = parts[place[0]].replace_at(place[1:], new)
        return Node(self.kind, self.value, tuple(parts))

    def contains(self, kind: NodeKind) -> bool:
        return self.kind == kind or any(part.contains(kind) for part in self.parts)

    @property
    def shape(self) -> str:
        """Its type, as far as the recipe shows it, such as "int", "list" or "datetime:date".

        Values of one shape can stand in for each other.
        """
        if self.kind == "literal":
            return type(self.value).__name__
        if self.kind in ("call", "attribute") and self.parts[0].kind == "name":
            return self.parts[0].value
        return "callable" if self.kind == "code" else self.kind


def holds_a_file(case: Iterable["Step"]) -> bool:
    """Such a case must be run in a folder of its own."""
    return any(node.kind == "file" for step in case for node in step.nodes())


def literal(value: object) -> Node:
    return Node("literal", value)


def call(function: str, *arguments: Node) -> Node:
    return Node("call", None, (Node("name", function), *arguments))


def keyword(name: str, value: Node) -> Node:
    return Node("keyword", name, (value,))


def member(holder: Node, name: str) -> Node:
    return Node("attribute", name, (holder,))


def parse_recipe(recipe: list[Any]) -> Node:
    """Read the JSON form, `[kind, value, parts]`, in which a literal is written as Python."""
    kind, value, parts = recipe
    if kind != "literal":
        shared = sys.intern(value) if isinstance(value, str) else value
        return Node(cast(NodeKind, sys.intern(kind)), shared, tuple(map(parse_recipe, parts)))
    return _parse_literal(value)


@lru_cache(maxsize=MAX_LITERALS_KEPT)
def _parse_literal(source: str) -> Node:
    """Tests pass the same values again and again, and one node serves for all of those."""
    try:
        return literal(ast.literal_eval(source))
    except ValueError:  # Infinity and NaN are not literals to Python.
        return literal(complex(source) if "j" in source else float(source))


def write_recipe(node: Node) -> list[Any]:
    value = ascii(node.value) if node.kind == "literal" else node.value
    return [node.kind, value, [*map(write_recipe, node.parts)]]


class Step(NamedTuple):
    """One line of a case: `name = callee(arguments)`.

    With the style "get" the callee is a property that is read, and with "set" it is assigned.
    `target` is the callee's key in the catalog, and `made` that of the result's class.
    """

    name: str
    target: str
    callee: Node
    arguments: tuple[Node, ...] = ()
    style: StepStyle = "call"
    made: str | None = None

    @property
    def receiver(self) -> Node | None:
        return self.callee.parts[0] if self.callee.kind == "attribute" else None

    def nodes(self) -> Iterator[Node]:
        stack = [self.callee, *self.arguments]
        while stack:
            node = stack.pop()
            stack += node.parts
            yield node

    def uses(self) -> set[str]:
        """Return the names of the earlier steps whose results this one needs."""
        return {node.value for node in self.nodes() if node.kind == "variable"}

    def split_arguments(self) -> tuple[list[Node], list[Node]]:
        """Return the arguments that are passed by position, and those that are passed by name."""
        positional = [argument for argument in self.arguments if argument.kind != "keyword"]
        return positional, [argument for argument in self.arguments if argument.kind == "keyword"]

    def with_keyword(self, name: str, value: Node) -> "Step":
        return self.with_arguments((*self.arguments, keyword(name, value)))

    def with_arguments(self, arguments: Iterable[Node]) -> "Step":
        return Step(self.name, self.target, self.callee, tuple(arguments), self.style, self.made)

    def with_value(self, index: int, value: Node) -> "Step":
        """Replace an argument's value. A keyword keeps its name."""
        old = self.arguments[index]
        new = keyword(old.value, value) if old.kind == "keyword" else value
        return self.with_arguments((*self.arguments[:index], new, *self.arguments[index + 1 :]))


Case = tuple[Step, ...]
"""One input of the search: a few calls that are made in order, on each side."""


def value_of(argument: Node) -> Node:
    return argument.parts[0] if argument.kind == "keyword" else argument


def replace_step(case: Case, index: int, step: Step) -> Case:
    return (*case[:index], step, *case[index + 1 :])


def make_step_name(case: Case) -> str:
    return f"v{max((int(step.name[1:]) for step in case), default=-1) + 1}"


def join_cases(*cases: Case) -> Case:
    """Make one case that runs these in turn, with its steps numbered from zero."""
    steps: list[Step] = []
    for case in cases:
        names = {step.name: f"v{len(steps) + index}" for index, step in enumerate(case)}
        for step in case:
            callee, *arguments = (
                _rename_variables(node, names) for node in (step.callee, *step.arguments)
            )
            steps.append(
                step._replace(name=names[step.name], callee=callee).with_arguments(arguments)
            )
    return tuple(steps)


def _rename_variables(node: Node, names: dict[str, str]) -> Node:
    if node.kind == "variable":
        # A variable that no step makes gets a name that stays undefined.
        return Node("variable", names.get(node.value, "v999"))
    return node._replace(parts=tuple(_rename_variables(part, names) for part in node.parts))


def is_complete(case: Case) -> bool:
    """Tell whether every variable is made before it is used."""
    made: set[str] = set()
    for step in case:
        if not step.uses() <= made:
            return False
        made.add(step.name)
    return bool(case)

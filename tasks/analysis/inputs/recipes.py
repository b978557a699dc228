"""Inputs as recipes: trees of literals, names and calls, which read well and survive a refactor."""

import ast
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

COLLECTIONS = ("list", "tuple", "set", "frozenset")
MAX_NODES = 1600
"""A value that has grown past this is too large to try."""
Place = tuple[int, ...]


class Node(NamedTuple):
    """By `kind`: a literal holds its value; a name, `module:name`; a variable, its step's name;
    code, a lambda's source. Collections, dict, pair and call hold only parts. An attribute, item
    or keyword holds its key and one part. A hole stands for what could not be recorded."""

    kind: str
    value: Any = None
    parts: tuple["Node", ...] = ()

    def walk(self, place: Place = ()) -> Iterator[tuple[Place, "Node"]]:
        yield place, self
        for index, part in enumerate(self.parts):
            yield from part.walk((*place, index))

    def bulk(self) -> int:
        """Counts no further than MAX_NODES: parts that are shared can add up to billions."""
        return sum(1 for _ in islice(self.walk(), MAX_NODES))

    def replaced(self, place: Place, new: "Node") -> "Node":
        if not place:
            return new
        parts = list(self.parts)
        parts[place[0]] = parts[place[0]].replaced(place[1:], new)
        return Node(self.kind, self.value, tuple(parts))

    def holds(self, kind: str) -> bool:
        return self.kind == kind or any(part.holds(kind) for part in self.parts)

    @property
    def shape(self) -> str:
        """Values of one shape can stand in for each other."""
        if self.kind == "literal":
            return type(self.value).__name__
        if self.kind in ("call", "attribute") and self.parts[0].kind == "name":
            return self.parts[0].value
        return "callable" if self.kind == "code" else self.kind


def literal(value: object) -> Node:
    return Node("literal", value)


def call(function: str, *arguments: Node) -> Node:
    return Node("call", None, (Node("name", function), *arguments))


def keyword(name: str, value: Node) -> Node:
    return Node("keyword", name, (value,))


def member(holder: Node, name: str) -> Node:
    return Node("attribute", name, (holder,))


def node_from(recipe: list[Any]) -> Node:
    kind, value, parts = recipe
    if kind != "literal":
        return Node(kind, value, tuple(map(node_from, parts)))
    try:
        return literal(ast.literal_eval(value))
    except ValueError:
        return literal(complex(value) if "j" in value else float(value))


def recipe_of(node: Node) -> list[Any]:
    value = ascii(node.value) if node.kind == "literal" else node.value
    return [node.kind, value, [*map(recipe_of, node.parts)]]


class Step(NamedTuple):
    """`name = callee(arguments)`. With style get or set, the callee is read or assigned instead.

    `target` is the callee's key in the catalog, and `made` that of the result's class.
    """

    name: str
    target: str
    callee: Node
    arguments: tuple[Node, ...] = ()
    style: str = "call"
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
        return {node.value for node in self.nodes() if node.kind == "variable"}

    def with_arguments(self, arguments: "list[Node] | tuple[Node, ...]") -> "Step":
        return Step(self.name, self.target, self.callee, tuple(arguments), self.style, self.made)

    def with_value(self, index: int, value: Node) -> "Step":
        """Replaces an argument's value; a keyword keeps its name."""
        old = self.arguments[index]
        new = keyword(old.value, value) if old.kind == "keyword" else value
        return self.with_arguments((*self.arguments[:index], new, *self.arguments[index + 1 :]))


Case = tuple[Step, ...]


def value_of(argument: Node) -> Node:
    return argument.parts[0] if argument.kind == "keyword" else argument


def with_step(case: Case, index: int, step: Step) -> Case:
    return (*case[:index], step, *case[index + 1 :])


def fresh_name(case: Case) -> str:
    return f"v{max((int(step.name[1:]) for step in case), default=-1) + 1}"


def joined(*cases: Case) -> Case:
    """One case that runs these in turn, its steps numbered from zero."""
    steps: list[Step] = []
    for case in cases:
        names = {step.name: f"v{len(steps) + index}" for index, step in enumerate(case)}
        for step in case:
            callee, *arguments = (_renamed(node, names) for node in (step.callee, *step.arguments))
            steps.append(
                step._replace(name=names[step.name], callee=callee).with_arguments(arguments)
            )
    return tuple(steps)


def _renamed(node: Node, names: dict[str, str]) -> Node:
    if node.kind == "variable":
        return Node("variable", names.get(node.value, "v999"))
    return node._replace(parts=tuple(_renamed(part, names) for part in node.parts))


def is_complete(case: Case) -> bool:
    """Whether every variable is made before it is used."""
    made: set[str] = set()
    for step in case:
        if not step.uses() <= made:
            return False
        made.add(step.name)
    return bool(case)

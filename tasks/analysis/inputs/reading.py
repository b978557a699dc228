"""Reads the changed code of both sides, and what it uses, for hints about the inputs to try.

Reading starts at the changed statements. It follows the constants that they read and the functions
that they call, a few calls down. Whatever is found has a distance, and the nearest is tried first.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from patchgate.tasks.analysis.inputs.caller_hints import (
    add_caller_hints,
    find_circumstances_of_patch,
)
from patchgate.tasks.analysis.inputs.constants import select_numbers, select_texts
from patchgate.tasks.analysis.inputs.hints import Hints, Use, simplify_name
from patchgate.tasks.analysis.inputs.literals import (
    ALTERNATIVE,
    MAY_BE_A_PATTERN,
    list_class_edges,
    parse_literal,
    walk_literals,
)
from patchgate.tasks.analysis.inputs.operations import Flow, Found, find_operations, list_names
from patchgate.tasks.analysis.inputs.pattern_edits import draw_telling_texts
from patchgate.tasks.analysis.slice import Impact, Slice, get_slice
from patchgate.tasks.analysis.slice.outline import Statement, Symbol
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.analysis.syntax import parse_sources
from patchgate.tasks.context.gate_context import GateContext, Side

MAX_CALL_DEPTH = 3
MAX_SYMBOLS_PER_DEPTH = 12
MAX_READERS = 4
MAX_CALLERS = 6
MAX_METHODS_OF_ONE_NAME = 2
"""The types of objects are not known. A method is followed only if its name is this rare."""
MAX_LITERALS_PER_CONSTANT = 24
MAX_FUNCTION_BYTES = 60_000

# Distances. A changed statement is at 0, and each call or constant on the way adds 1.
AROUND = 2.5
"""The distance of the statements that did not change in a changed function."""
DEFAULT_OF_A_CALLER = 5
NOT_SOUGHT = 2
"""This is added for a literal that the code only uses, and does not look for in a value."""
ON_BOTH_SIDES = 1.75
"""This is added for what the other side has too, since that is less likely to tell them apart."""
WEIGHT_AT_THE_CHANGE = 4


def get_hints(context: GateContext, impact: Impact) -> Hints:
    return context.once("code reader", lambda: CodeReader(context, get_slice(context))).read(impact)


@dataclass
class Notes:
    """What was found on one side, each with its least distance from the change."""

    literals: dict[Any, float] = field(default_factory=dict)
    operations: dict[Found, float] = field(default_factory=dict)
    counts: Counter[Found] = field(default_factory=Counter)
    """How often each operation stands in the changed statements, or in what they call."""
    sources: dict[Found, frozenset[str]] = field(default_factory=lambda: defaultdict(frozenset))
    """The names from which each operation's operand may come."""
    names: set[str] = field(default_factory=set)
    nearby_names: set[str] = field(default_factory=set)

    def add_literals(self, values: Iterable[Any], distance: float) -> None:
        for value in values:
            if type(value) in (str, bytes, int, float):
                self.literals[value] = min(distance, self.literals.get(value, distance))

    def add_operations(self, nodes: Iterable[ast.AST], flow: Flow, distance: float) -> None:
        for found in (found for node in nodes for found in find_operations(node)):
            self.operations[found] = min(distance, self.operations.get(found, distance))
            self.sources[found] |= flow.trace(found.names)
            if distance != AROUND:
                self.counts[found] += 1


class CodeReader:
    def __init__(self, context: GateContext, patch_slice: Slice) -> None:
        trees: dict[bytes, ast.Module | None] = {}
        self._base = SideReader(context.base, patch_slice.base, trees)
        self._candidate = SideReader(context.candidate, patch_slice.candidate, trees)
        self._project = patch_slice.base
        self._hints: dict[Impact, Hints] = {}
        self._telling_texts = draw_telling_texts(context, patch_slice)
        self._of_patch = find_circumstances_of_patch(patch_slice)

    def read(self, impact: Impact) -> Hints:
        if impact not in self._hints:
            change = impact.change
            old = self._base.read(impact, change.old, change.removed)
            new = self._candidate.read(impact, change.new, change.added)
            hints = combine_notes(old, new)
            hints = replace(hints, texts=[*self._telling_texts.get(impact, ()), *hints.texts])
            self._hints[impact] = add_caller_hints(hints, impact, self._project, self._of_patch)
        return self._hints[impact]


class SideReader:
    """`trees` holds the parsed functions by their source, which the two sides mostly share."""

    def __init__(self, side: Side, project: Project, trees: dict[bytes, ast.Module | None]) -> None:
        self._side = side
        self._project = project
        self._trees = trees
        self._lines: dict[str, list[bytes]] = {}

    def read(self, impact: Impact, changed: Symbol | None, statements: list[Statement]) -> Notes:
        notes = Notes()
        used = self._read_change(notes, changed, statements) if changed else []
        readers = self._find_own(impact.readers[:MAX_READERS])
        for reader, tree in self._parse(readers).items():
            # For a reader, the statements that name the changed symbol stand for the change.
            member = impact.change.symbol.member
            naming = (node for node in ast.walk(tree) if _get_name(node) == member)
            lines = {getattr(node, "lineno", 0) for node in naming}
            used += self._read_function(notes, reader, tree, lines)
        seen = {changed, *readers}
        for depth in range(1, MAX_CALL_DEPTH + 1):
            level = [symbol for symbol in dict.fromkeys(used) if symbol not in seen]
            seen.update(level := level[:MAX_SYMBOLS_PER_DEPTH])
            used = self._read_level(notes, level, depth)
        for caller in self._find_own(impact.users[:MAX_CALLERS]):
            # A function's first statement is its header, which holds the defaults.
            notes.add_literals(_list_literals(caller.statements[:1]), DEFAULT_OF_A_CALLER)
        return notes

    def _find_own(self, symbols: list[Symbol]) -> list[Symbol]:
        """Return this side's versions of some of the base's symbols."""
        return [own for symbol in symbols if (own := self._project.find(symbol.key))]

    def _read_change(
        self, notes: Notes, changed: Symbol, statements: list[Statement]
    ) -> list[Symbol]:
        """This and the next two methods return the symbols that the code which they read uses."""
        tree = self._parse([changed]).get(changed)
        if tree is None:
            notes.add_literals(_list_literals(statements), 0)
            return self._resolve(changed, changed.facts["names"])
        # The parsed source begins below the decorators, which hold a view's or a command's names.
        notes.add_literals(_list_literals(one for one in statements if one.line <= changed.line), 0)
        # The parsed source has one line of its own before the function's first.
        offset = 2 - changed.line
        lines = {line + offset for one in statements for line in range(one.line, one.end + 1)}
        return self._read_function(notes, changed, tree, lines)

    def _read_function(
        self, notes: Notes, function: Symbol, tree: ast.AST, changed_lines: set[int]
    ) -> list[Symbol]:
        flow = Flow(tree)
        nodes = [node for node in ast.walk(tree) if getattr(node, "lineno", 0) > 1]
        changed = [node for node in nodes if getattr(node, "lineno", 0) in changed_lines]
        notes.add_operations(nodes, flow, AROUND)
        notes.add_operations(changed, flow, 0)
        for node, is_sought in walk_literals(tree):
            around = AROUND if is_sought else AROUND + NOT_SOUGHT
            if node.lineno > 1:
                notes.add_literals([node.value], 0 if node.lineno in changed_lines else around)
        expressions = (node for node in changed if isinstance(node, ast.expr))
        notes.names |= flow.trace(name for node in expressions for name in list_names(node))
        notes.nearby_names.update(simplify_name(_get_name(node) or "") for node in nodes)
        keywords = (node.arg for node in changed if isinstance(node, ast.keyword) and node.arg)
        notes.nearby_names.update(map(simplify_name, keywords))
        for symbol in self._list_used(function, nodes):
            if symbol.kind == "constant":
                literals = _list_literals(symbol.statements)[:MAX_LITERALS_PER_CONSTANT]
                notes.add_literals(literals, AROUND + 1)
        return self._list_used(function, changed)

    def _read_level(self, notes: Notes, symbols: list[Symbol], depth: int) -> list[Symbol]:
        used = []
        trees = self._parse(symbols)
        for symbol in symbols:
            if tree := trees.get(symbol):
                nodes = [node for node in ast.walk(tree) if getattr(node, "lineno", 0) > 1]
                notes.add_operations(nodes, Flow(tree), depth)
                for node, is_sought in walk_literals(tree):
                    if node.lineno > 1:
                        notes.add_literals([node.value], depth + (0 if is_sought else NOT_SOUGHT))
                used += self._list_used(symbol, nodes)
            elif symbol.kind == "class":
                used += self._resolve(symbol, [f"{symbol.name}.__init__"])
            else:
                # A constant counts as written in the place that reads it.
                literals = _list_literals(symbol.statements)[:MAX_LITERALS_PER_CONSTANT]
                notes.add_literals(literals, depth - 1)
                used += self._resolve(symbol, symbol.facts["names"])
        return used

    def _list_used(self, user: Symbol, nodes: list[ast.AST]) -> list[Symbol]:
        """List the project's symbols that these nodes name. Constants come first."""
        used = []
        for node in nodes:
            match node:
                case ast.Name(id=name):
                    used += self._resolve(user, [name])
                case ast.Attribute(value=ast.Name(id=holder), attr=name):
                    holder = user.owner if holder in ("self", "cls") else holder
                    found = self._resolve(user, [f"{holder}.{name}"])
                    used += [one for one in found if one.member == name] or self._find_members(name)
                case ast.Attribute(attr=name):
                    used += self._find_members(name)
        return sorted(dict.fromkeys(used), key=lambda symbol: symbol.kind != "constant")

    def _resolve(self, user: Symbol, names: Iterable[str]) -> list[Symbol]:
        module = self._project.modules.get(user.path)
        found = (self._project.resolve(module, name)[-1:] for name in names) if module else ()
        return [symbol for last in found for symbol in last if symbol.kind != "import"]

    def _find_members(self, name: str) -> list[Symbol]:
        members = self._members.get(name, [])
        return members if len(members) <= MAX_METHODS_OF_ONE_NAME else []

    @cached_property
    def _members(self) -> dict[str, list[Symbol]]:
        members = defaultdict(list)
        for symbol in self._project.symbols():
            if symbol.owner:
                members[symbol.member].append(symbol)
        return members

    def _parse(self, symbols: list[Symbol]) -> dict[Symbol, ast.Module]:
        """Parse the functions among the symbols, each without the rest of its file."""
        cut = {symbol: self._cut_source(symbol) for symbol in symbols if symbol.kind == "function"}
        sources = {symbol: text for symbol, text in cut.items() if len(text) < MAX_FUNCTION_BYTES}
        missing = {symbol.key: text for symbol, text in sources.items() if text not in self._trees}
        for key, tree in parse_sources(self._side.read, missing).items():
            self._trees[missing[key]] = tree
        return {symbol: tree for symbol, text in sources.items() if (tree := self._trees.get(text))}

    def _cut_source(self, function: Symbol) -> bytes:
        if function.path not in self._lines:
            self._lines[function.path] = self._side.tree[function.path].data.splitlines()
        lines = self._lines[function.path][function.line - 1 : function.end]
        # A method is indented, and so it needs a block to stand in.
        return b"\n".join([b"if 1:" if lines and lines[0][:1].isspace() else b"", *lines])


def combine_notes(old: Notes, new: Notes) -> Hints:
    """Rank what the two sides have. What only one of them has near the change comes first."""
    distances: dict[Any, float] = {}
    for side, other in ((new, old), (old, new)):
        for value, distance in side.literals.items():
            is_shared = other.literals.get(value, float("inf")) <= distance
            distance += ON_BOTH_SIDES if is_shared else 0
            distances[value] = min(distance, distances.get(value, distance))
    literals = sorted(distances, key=distances.__getitem__)
    patterns = [one for one in literals if isinstance(one, str) and MAY_BE_A_PATTERN.search(one)]
    words = [word for pattern in patterns for word in ALTERNATIVE.findall(pattern)]
    return Hints(
        texts=select_texts([*literals, *words]),
        numbers=select_numbers(literals),
        characters=_rank_characters(patterns, old, new),
        patterns=patterns,
        uses=sorted(_list_uses(old, new), key=lambda use: -use.weight),
        names=frozenset(old.names | new.names),
        nearby_names=frozenset(old.nearby_names | new.nearby_names),
    )


def _rank_characters(patterns: list[str], old: Notes, new: Notes) -> list[str]:
    edges = {pattern: list_class_edges(pattern) for pattern in patterns}
    before, after = (
        {edge for pattern in patterns if pattern in side.literals for edge in edges[pattern]}
        for side in (old, new)
    )
    every = dict.fromkeys(edge for listed in edges.values() for edge in listed)
    return sorted(every, key=lambda edge: edge in before and edge in after)


def _list_uses(old: Notes, new: Notes) -> Iterator[Use]:
    for found, distance in (old.operations | new.operations).items():
        distance = min(distance, old.operations.get(found, distance))
        is_one_sided = old.counts[found] != new.counts[found]
        weight = WEIGHT_AT_THE_CHANGE / (1 + distance + (0 if is_one_sided else ON_BOTH_SIDES))
        names = old.sources[found] | new.sources[found]
        yield Use(found.operation, names, weight, is_one_sided, found.type_names)


def _list_literals(statements: Iterable[Statement]) -> list[Any]:
    return [parse_literal(text) for statement in statements for text in statement.literals]


def _get_name(node: ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)

"""Reads test files as functions that can be edited, and writes them out again."""

import ast
import copy
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

Function = ast.FunctionDef | ast.AsyncFunctionDef
Replacements = Mapping[ast.AST, ast.AST | list[ast.AST]]
"""A list stands for several statements or items in the place of one, or for none."""
NodeType = TypeVar("NodeType", bound=ast.AST)

IMPORT_IF_IT_EXISTS = "try:\n    {}\nexcept ImportError:\n    {}"
STAND_IN = "class {}(Warning): pass"
SET_STAND_IN = """\
try:
    if not hasattr({0}, {1!r}):
        {0}.{1} = type({1!r}, (Warning,), {{}})
except Exception:
    pass"""
EXPECTS_AN_ERROR = re.compile(r"(?i)(assert)?(raises|warns)(regex)?")


@dataclass(frozen=True, eq=False)
class Unit:
    """A function or method of the tests. A running process can have its code replaced."""

    path: str
    classes: tuple[str, ...]
    node: Function

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def key(self) -> str:
        return f"{self.path}:{'.'.join((*self.classes, self.name))}"

    @cached_property
    def names(self) -> set[str]:
        return list_names(self.node)

    @cached_property
    def decorators(self) -> str:
        return " ".join(map(write, self.node.decorator_list))

    @property
    def is_test(self) -> bool:
        return self.name.startswith("test") and "fixture" not in self.decorators

    def write_alone(self, edited: Function) -> str:
        """Write an edited version as source that holds only it, inside its class if it has one."""
        node: Any = copy.copy(edited)
        node.decorator_list = []
        for name in reversed(self.classes):
            holder: Any = parse_statement(f"class {name}: pass")
            holder.body, node = [node], holder
        return write(node)


class SourceFile:
    """A Python file of the tests."""

    def __init__(self, path: str, tree: ast.Module) -> None:
        self.path = path
        self.tree = tree
        self.units = list(_list_units(path, (), tree.body))

    def find_test(self, test: str) -> Unit | None:
        """A class may inherit the test from another in the same file."""
        *classes, name = test.partition("[")[0].split("::")[1:] or [""]
        named = [unit for unit in self.units if unit.name == name]
        own = [unit for unit in named if unit.classes == tuple(classes)]
        return next(iter(own or named), None)

    @cached_property
    def constants(self) -> dict[str, ast.expr]:
        """The literals that the module names, and those of its classes as `self.name`."""
        classes = (node.body for node in self.tree.body if isinstance(node, ast.ClassDef))
        found = {}
        for prefix, body in (("", self.tree.body), *(("self.", body) for body in classes)):
            for statement in body:
                match statement:
                    case ast.Assign(targets=[ast.Name(id=name)], value=value) if is_literal(value):
                        found[prefix + name] = value
        return found

    @cached_property
    def _imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [one for one in self.tree.body if isinstance(one, ast.Import | ast.ImportFrom)]

    @cached_property
    def imported_names(self) -> set[str]:
        """The names that the top of the file imports, and that any of its tests can use."""
        aliases = (alias for statement in self._imports for alias in statement.names)
        return {alias.asname or alias.name.partition(".")[0] for alias in aliases}

    def drop_what_is_not_needed(self, test: str, kept: Collection[Unit]) -> Replacements:
        """Leave out the other tests, and the classes and functions that only those use."""
        dropped: dict[ast.AST, list[ast.AST]] = {
            unit.node: [] for unit in self.units if unit.is_test and unit not in kept
        }
        waiting = {
            node: list_names(substitute(node, dropped))
            for node in self.tree.body
            if isinstance(node, ast.ClassDef | Function) and node not in dropped
            if "autouse" not in " ".join(map(write, node.decorator_list))
        }
        needed = {*test.partition("[")[0].split("::"), *(unit.name for unit in kept)}
        for node in self.tree.body:
            needed |= set() if node in waiting or node in dropped else list_names(node)
        while used := [node for node in waiting if node.name in needed]:
            needed = needed.union(*map(waiting.pop, used))
        return {**dropped, **{node: [] for node in waiting}}

    @cached_property
    def expected_errors(self) -> list[str]:
        """The errors and warnings that its tests expect, as they are written."""
        calls = (node for node in ast.walk(self.tree) if isinstance(node, ast.Call) and node.args)
        given = (call.args[0] for call in calls if EXPECTS_AN_ERROR.fullmatch(name_callee(call)))
        return sorted({write(one) for one in given if isinstance(one, ast.Name | ast.Attribute)})

    def tolerate_missing_names(self, packages: Collection[str]) -> Replacements:
        """Let this file load on the base, which may lack what the patch's new tests import.

        A new error gets a stand-in, so that a test of it goes on to call the old code.
        """
        replacements: dict[ast.AST, list[ast.AST]] = {
            statement: [self._import_if_it_exists(statement, name) for name in statement.names]
            for statement in self._imports
            if isinstance(statement, ast.ImportFrom)
            if statement.level or (statement.module or "").partition(".")[0] in packages
        }
        for owner, _, name in (error.rpartition(".") for error in self.expected_errors):
            if owner.partition(".")[0] in self.imported_names:
                stand_in = parse_statement(SET_STAND_IN.format(owner, name))
                last_import = self._imports[-1]
                replacements.setdefault(last_import, [last_import]).append(stand_in)
        return replacements

    def _import_if_it_exists(self, statement: ast.ImportFrom, name: ast.alias) -> ast.stmt:
        single, bound = copy.copy(statement), name.asname or name.name
        single.names = [name]
        otherwise = STAND_IN.format(bound) if bound in self.expected_errors else "pass"
        return parse_statement(IMPORT_IF_IT_EXISTS.format(write(single), otherwise))


def _list_units(path: str, classes: tuple[str, ...], body: list[ast.stmt]) -> Iterator[Unit]:
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            yield from _list_units(path, (*classes, statement.name), statement.body)
        elif isinstance(statement, Function):
            yield Unit(path, classes, statement)


def substitute(node: NodeType, replacements: Replacements) -> NodeType:
    """Return a copy with the replacements made. One may hold the node that it replaces."""
    waiting = dict(replacements)

    def rebuild(part: Any) -> Any:
        if isinstance(part, list):
            rebuilt = (rebuild(item) for item in part)
            return [one for item in rebuilt for one in (item if isinstance(item, list) else [item])]
        if not isinstance(part, ast.AST):
            return part
        if part in waiting:
            return rebuild(waiting.pop(part))
        made = copy.copy(part)
        for name, value in ast.iter_fields(part):
            setattr(made, name, rebuild(value))
        if getattr(made, "body", None) == [] and not isinstance(made, ast.Module):
            vars(made)["body"] = [ast.Pass()]
        return made

    return rebuild(node)


def add_keyword(call: ast.Call, name: str, value: ast.expr) -> ast.Call:
    """Return a longer call that holds the same nodes, so that other edits still find them."""
    return ast.Call(call.func, call.args, [*call.keywords, ast.keyword(name, value)])


def write(node: ast.AST) -> str:
    # Statements need a line in order to be written, though it makes no difference which.
    return ast.unparse(ast.fix_missing_locations(node))


def parse_statement(source: str) -> ast.stmt:
    return ast.parse(source).body[0]


def parse_expression(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


def list_names(node: ast.AST) -> set[str]:
    """Return the variables, attributes and parameters that the code mentions."""
    fields = (
        getattr(part, field, None) for part in ast.walk(node) for field in ("id", "attr", "arg")
    )
    return {name for name in fields if isinstance(name, str)}


def name_callee(node: ast.AST) -> str:
    """Return the last name of what a call calls, or "" for any other node."""
    callee = node.func if isinstance(node, ast.Call) else None
    return getattr(callee, "attr", None) or getattr(callee, "id", "")


def is_literal(node: ast.AST) -> bool:
    return not any(isinstance(part, ast.Name) for part in ast.walk(node))

"""Finds where the candidate still uses a name that the patch removes or gives other parameters.

A rename that misses one caller leaves the suite green if no test runs that caller. The uses that
are found here are only suspects: it takes both sides' interpreters to tell which no longer work.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.model import Slice
from patchgate.tasks.analysis.slice.outline import Module, Symbol
from patchgate.tasks.analysis.slice.project import is_dunder
from patchgate.tasks.analysis.slice.scopes import Scope
from patchgate.tasks.analysis.syntax import find_definition, parse_file
from patchgate.tasks.context.gate_context import GateContext

MAX_FILES = 60
CAPITAL = re.compile(r"[A-Z]")


class Lookup(NamedTuple):
    """A use, in a form that can be tried without running the function that holds it."""

    module: str
    name: str
    """A dotted name, which is read among the module's globals, or else a `from` import."""
    is_on_instance: bool = False
    """The name is that of a class's member, and the use reads it from an instance."""
    arguments: tuple[int, tuple[str, ...]] | None = None
    """For a call, the number of its positional arguments, and its keywords."""


class Use(NamedTuple):
    change: Change
    user: Symbol
    """The candidate's function that holds the use."""
    line: int
    code: str
    lookup: Lookup


def list_suspect_uses(context: GateContext, patch_slice: Slice) -> list[Use]:
    by_name: dict[str, list[Change]] = defaultdict(list)
    for change in patch_slice.changes:
        if name := _find_name_at_risk(change):
            by_name[name].append(change)
    if not by_name:
        return []
    users: dict[str, list[Symbol]] = defaultdict(list)
    for symbol in patch_slice.candidate.symbols():
        is_named = not by_name.keys().isdisjoint(symbol.facts["names"] + symbol.facts["attributes"])
        if is_named and symbol.kind == "function" and _was_importable(symbol, patch_slice):
            users[symbol.path].append(symbol)
    paths = sorted(users, key=lambda path: path not in context.patch.changes)[:MAX_FILES]
    finder = _UseFinder(context, patch_slice, by_name, paths)
    return [use for path in paths for user in users[path] for use in finder.list_uses(user)]


def _find_name_at_risk(change: Change) -> str | None:
    """Return the name by which callers use it, if that is gone or may take other arguments."""
    old, new = change.old, change.new
    if not old or old.kind not in ("function", "class", "constant", "import"):
        return None
    if new and not (old.kind == new.kind == "function" and old.digests[0] != new.digests[0]):
        return None
    if old.member == "__init__":
        return old.owner.rpartition(".")[2]
    return None if is_dunder(old.member) else old.member


def _was_importable(symbol: Symbol, patch_slice: Slice) -> bool:
    """Importing a `__main__` module would run the program."""
    is_program = not symbol.module or symbol.module.endswith("__main__")
    return symbol.path in patch_slice.base.modules and not is_program


class _UseFinder:
    def __init__(
        self,
        context: GateContext,
        patch_slice: Slice,
        by_name: dict[str, list[Change]],
        paths: list[str],
    ) -> None:
        self._context = context
        self._base, self._candidate = patch_slice.base, patch_slice.candidate
        self._by_name = by_name
        self._trees = {path: parse_file(context, context.candidate, path) for path in paths}
        self._assigned_attributes = {
            node.attr
            for tree in self._trees.values()
            for node in ast.walk(tree)
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        }

    def list_uses(self, user: Symbol) -> Iterator[Use]:
        function = find_definition(self._trees[user.path], user.name)
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            return
        scope, module = Scope(function), self._base.modules[user.path]
        for node in scope.list_unguarded_nodes():
            if isinstance(node, ast.ImportFrom):
                yield from self._list_imports(node, user, module)
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                name = node.id if isinstance(node, ast.Name) else node.attr
                for change in () if scope.spells_out(name) else self._by_name.get(name, ()):
                    call = scope.find_call(node)
                    lookup = self._make_lookup(node, change, user, scope)
                    if lookup and (call or not change.new):
                        lookup = lookup._replace(arguments=call and _count_arguments(call))
                        yield Use(change, user, node.lineno, _write_use(node, call), lookup)

    def _list_imports(self, node: ast.ImportFrom, user: Symbol, module: Module) -> Iterator[Use]:
        source = module.resolve_import(node.level, node.module)
        for alias in node.names:
            for change in self._by_name.get(alias.name, ()):
                if not change.new and change.symbol.key == f"{source}:{alias.name}":
                    code = f"from {source} import {alias.name}"
                    yield Use(change, user, node.lineno, code, Lookup(source, code))

    def _make_lookup(
        self, node: ast.Name | ast.Attribute, change: Change, user: Symbol, scope: Scope
    ) -> Lookup | None:
        """Return how to read the changed symbol as this node does, or None if it reads another."""
        old, module = change.symbol, self._base.modules[user.path]
        owner = self._base.owner(old)
        wanted = owner if old.member == "__init__" else old
        dotted = scope.write_global_name(node)
        if dotted and wanted in self._base.resolve(module, dotted):
            return Lookup(user.module or "", dotted)
        if not (owner and wanted is old and isinstance(node, ast.Attribute)):
            return None
        if self._may_be_on_instances(old, owner):
            return None
        enclosing = module.symbols.get(user.owner)
        is_in_family = enclosing in self._base.family(owner)
        if scope.is_own_instance(node.value):
            name = f"{user.owner}.{old.member}"
            return Lookup(user.module or "", name, is_on_instance=True) if is_in_family else None
        known = scope.find_class_of(node.value) or dotted
        head = module.symbols.get(known.partition(".")[0])
        target = self._base.resolve(module, known)[-1:]
        if owner in target:
            holds_it = True
        elif head and all(one.kind in ("import", "class") for one in target):
            holds_it = False  # It is of another class, or belongs to another package.
        else:
            # A class often wraps an object of the same name, which has methods of the same names.
            holds_it = not is_in_family and self._seems_to_hold(node, scope, change)
        return Lookup(old.module or "", old.name, is_on_instance=True) if holds_it else None

    def _may_be_on_instances(self, old: Symbol, owner: Symbol) -> bool:
        """Tell whether objects could have the attribute in a way that their class does not show."""
        now = self._candidate.find(owner.key)
        if now is None or old.member in self._assigned_attributes:
            return True
        if self._candidate.find(old.key):
            return False
        # A class of another package may set a value as it makes an object, but hardly a method.
        has_parents = bool(now.facts.get("bases"))
        if has_parents and old.kind == "constant":
            return True
        kin = [*self._candidate.family(now), *self._list_ancestors(now)]
        members = (member for one in kin for member in self._candidate.members(one))
        return any(one.member in ("__getattr__", old.member) for one in members)

    def _list_ancestors(self, heir: Symbol) -> list[Symbol]:
        classes = (one for one in self._candidate.symbols() if one.kind == "class")
        return [one for one in classes if heir in self._candidate.family(one)]

    def _seems_to_hold(self, node: ast.Attribute, scope: Scope, change: Change) -> bool:
        """Tell whether an object of unknown type, such as `self.cart`, is of the changed class.

        It must be named after the class. The patch must also have edited another such use, or have
        dropped a parameter that this one passes by name.
        """
        old, call = change.symbol, scope.find_call(node)
        holder = getattr(node.value, "attr", None) or getattr(node.value, "id", "")
        word = holder.replace("_", "").lower()
        endings = (old.owner[found.start() :].lower() for found in CAPITAL.finditer(old.owner))
        if word not in endings:
            return False
        dropped = set(old.parameters).difference(change.new.parameters) if change.new else set()
        passes_a_dropped_one = call and any(one.arg in dropped for one in call.keywords)
        return bool(passes_a_dropped_one) or self._is_edited_elsewhere(f"{holder}.{old.member}")

    def _is_edited_elsewhere(self, code: str) -> bool:
        pattern = re.compile(rf".*\b{re.escape(code)}\b.*")
        before, after = self._context.base.tree, self._context.candidate.tree
        return any(
            set(pattern.findall(before.escaped_text(path)))
            - set(pattern.findall(after.escaped_text(path)))
            for path in self._context.patch.changes
            if path.endswith(".py")
        )


def _count_arguments(call: ast.Call) -> tuple[int, tuple[str, ...]] | None:
    """Return None if the call unpacks some of them."""
    keywords = tuple(one.arg for one in call.keywords if one.arg)
    has_star = any(isinstance(one, ast.Starred) for one in call.args)
    return None if has_star or len(keywords) < len(call.keywords) else (len(call.args), keywords)


def _write_use(node: ast.expr, call: ast.Call | None) -> str:
    """The values of the arguments do not matter, so they are left out."""
    if call is None:
        return ast.unparse(node)
    keywords = (f"{one.arg}=..." if one.arg else "**..." for one in call.keywords)
    return f"{ast.unparse(node)}({', '.join([*('...' for _ in call.args), *keywords])})"

"""Finds the symbols whose syntax tree differs between the sides."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Literal

from patchgate.tasks.analysis.slice.outline import (
    MODULE_CODE,
    Module,
    Statement,
    Symbol,
    make_placeholder,
)
from patchgate.tasks.analysis.slice.project import Project


@dataclass(frozen=True, eq=False)
class Change:
    """One symbol that the patch edits, adds or removes, with the statements that differ.

    `symbol` is the base's version, or the candidate's when the base has none.
    """

    symbol: Symbol
    old: Symbol | None
    new: Symbol | None
    removed: list[Statement] = field(default_factory=list)
    added: list[Statement] = field(default_factory=list)

    @property
    def how(self) -> Literal["edited", "removed", "added"]:
        if self.old is None:
            return "added"
        return "edited" if self.new else "removed"

    @property
    def line(self) -> int:
        """Where to point a reader: at the candidate's first changed line, if it has one."""
        if self.added:
            return self.added[0].line
        return (self.new or self.symbol).line

    def list_literals(self) -> tuple[list[str], list[str]]:
        """Return the source of the literals in the removed statements, and in the added ones."""
        old, new = (
            [literal for statement in statements for literal in statement.literals]
            for statements in (self.removed, self.added)
        )
        return old, new


def find_changes(base: Project, candidate: Project, paths: list[str]) -> list[Change]:
    changes = []
    for path in paths:
        old, new = base.modules.get(path), candidate.modules.get(path)
        # A file that moved between import roots is still the same module. It is compared once,
        # under its new path.
        if new and not old:
            old = _find_moved(new, own_side=candidate, other_side=base)
        elif old and not new and _find_moved(old, own_side=base, other_side=candidate):
            continue
        changes += _compare_modules(old, new)
    return changes


def compare_symbols(symbol: Symbol, old: Symbol | None, new: Symbol | None) -> Change:
    if old is None or new is None:
        removed, added = (old.statements if old else []), (new.statements if new else [])
        return Change(symbol, old, new, removed, added)
    removed, added = [], []
    matcher = SequenceMatcher(None, old.digests, new.digests, autojunk=False)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            removed += old.statements[old_start:old_end]
            added += new.statements[new_start:new_end]
    return Change(symbol, old, new, removed, added)


def _find_moved(module: Module, own_side: Project, other_side: Project) -> Module | None:
    """Find the other side's module that has the same name under another path."""
    for other in other_side.modules.values():
        if other.path not in own_side.modules and other.name and other.name == module.name:
            return other
    return None


def _compare_modules(old: Module | None, new: Module | None) -> Iterator[Change]:
    before, after = (module.symbols if module else {} for module in (old, new))
    for name, symbol in {**after, **before}.items():
        was, now = before.get(name), after.get(name)
        is_same = was and now and was.digests == now.digests
        if not (is_same or (old and new and _imports_the_same(name, old, new))):
            yield compare_symbols(symbol, was, now)
    if old and new and _is_reordered(before, after):
        was = make_placeholder(old.path, old.name, MODULE_CODE)
        now = make_placeholder(new.path, new.name, MODULE_CODE)
        yield Change(was, was, now)


def _imports_the_same(name: str, old: Module, new: Module) -> bool:
    """Tell whether an import only turns from relative to absolute, or back."""
    meanings = []
    for module in (old, new):
        symbol = module.symbols.get(name)
        if not (symbol and symbol.kind == "import" and len(symbol.statements) == 1 and module.name):
            return False
        level, source, imported = module.facts["imports"][name]
        conditions = symbol.facts.get("conditions")
        meanings.append((module.resolve_import(level, source), imported, conditions))
    return meanings[0] == meanings[1]


def _is_reordered(before: dict[str, Symbol], after: dict[str, Symbol]) -> bool:
    """Tell whether code that runs at import now runs in another order."""
    shared = (name for name in before if name in after and "." not in name)
    names = [name for name in shared if before[name].runs_at_import and after[name].runs_at_import]

    def sort_by_line(symbols: dict[str, Symbol]) -> list[str]:
        places = [(each.line, name) for name in names for each in symbols[name].statements]
        return list(dict.fromkeys(name for _, name in sorted(places)))

    return sort_by_line(before) != sort_by_line(after)

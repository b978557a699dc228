"""The symbols whose syntax tree differs between the sides."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from patchgate.tasks.analysis.slice.outline import MODULE_CODE, Module, Statement, Symbol, stand_in
from patchgate.tasks.analysis.slice.project import Project


@dataclass(frozen=True, eq=False)
class Change:
    """`symbol` is the base's, or the candidate's when the base has none."""

    symbol: Symbol
    old: Symbol | None
    new: Symbol | None
    removed: list[Statement] = field(default_factory=list)
    added: list[Statement] = field(default_factory=list)

    @property
    def how(self) -> str:
        return "edited" if self.old and self.new else "removed" if self.old else "added"

    @property
    def line(self) -> int:
        """Where to point a reader: at the candidate's first changed line, if it has one."""
        if self.added:
            return self.added[0].line
        return (self.new or self.symbol).line


def changes_between(base: Project, candidate: Project, paths: list[str]) -> list[Change]:
    found = []
    for path in paths:
        old, new = base.modules.get(path), candidate.modules.get(path)
        # A file that moved between import roots is still the same module.
        old = old or (new and _same_module(new, base, candidate))
        if old and not new and _same_module(old, candidate, base):
            continue
        found += _module_changes(old, new)
    return found


def change_between(symbol: Symbol, old: Symbol | None, new: Symbol | None) -> Change:
    return Change(symbol, old, new, *_differing(old, new))


def _same_module(module: Module, there: Project, here: Project) -> Module | None:
    moved = (m for m in there.modules.values() if m.path not in here.modules)
    return next((m for m in moved if m.name and m.name == module.name), None)


def _module_changes(old: Module | None, new: Module | None) -> Iterator[Change]:
    before, after = (module.symbols if module else {} for module in (old, new))
    for name, symbol in {**after, **before}.items():
        was, now = before.get(name), after.get(name)
        if not (was and now and was.digests == now.digests):
            yield change_between(symbol, was, now)
    if old and new and _reordered(before, after):
        was, now = (stand_in(m.path, m.name, MODULE_CODE, "constant") for m in (old, new))
        yield Change(was, was, now)


def _reordered(before: dict[str, Symbol], after: dict[str, Symbol]) -> bool:
    """Whether code that runs at import now runs in another order."""

    def order(symbols: dict[str, Symbol]) -> list[str]:
        places = [(line.line, name) for name in running for line in symbols[name].statements]
        return list(dict.fromkeys(name for _, name in sorted(places)))

    shared = (name for name in before if name in after and "." not in name)
    running = [name for name in shared if before[name].facts["runs"] and after[name].facts["runs"]]
    return order(before) != order(after)


def _differing(old: Symbol | None, new: Symbol | None) -> tuple[list[Statement], list[Statement]]:
    if old is None or new is None:
        return (old.statements if old else [], new.statements if new else [])
    removed, added = [], []
    matcher = SequenceMatcher(None, old.digests, new.digests, autojunk=False)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            removed += old.statements[old_start:old_end]
            added += new.statements[new_start:new_end]
    return removed, added

"""The slice: what a patch changes, and the code that reads or calls it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from patchgate.core.errors import UsageError
from patchgate.core.project.file_types import may_be_data
from patchgate.tasks.analysis.slice.changes import Change, change_between, changes_between
from patchgate.tasks.analysis.slice.files import data_changes
from patchgate.tasks.analysis.slice.outline import MODULE_CODE, Symbol, encoded_sources, modules_of
from patchgate.tasks.analysis.slice.project import Project, is_dunder
from patchgate.tasks.analysis.slice.renames import Rename
from patchgate.tasks.context.gate_context import GateContext, Side

MAX_READERS = 12
MAX_USERS = 200
FILES_PER_CALL = 200


@dataclass(frozen=True, eq=False)
class Focus:
    """A change that code on the base can feel."""

    change: Change
    readers: list[Symbol]
    """The base's functions that feel it without running a changed line of their own."""
    users: list[Symbol]
    """Everything on the base that leads to it, nearest first."""

    @property
    def functions(self) -> list[Symbol]:
        """The base's functions whose calls are worth recording."""
        old = self.change.old
        return [old, *self.readers] if old and old.kind == "function" else self.readers


@dataclass(frozen=True)
class Slice:
    base: Project
    candidate: Project
    changes: list[Change]
    foci: list[Focus]

    def blind_spots(self) -> list[str]:
        """What static analysis cannot follow, in the files that changed."""
        paths = {focus.change.symbol.path for focus in self.foci}
        return [
            f"{s.path}:{s.line} {s.name} uses {call}(), so it may reach changed code unseen"
            for s in self.base.symbols()
            if s.path in paths
            for call in s.facts["dynamic"]
        ]


def changed_sources(context: GateContext) -> list[str]:
    layouts = (context.base.layout, context.candidate.layout)
    return [path for path in context.patch.changes if any(x.is_source(path) for x in layouts)]


def other_changes(context: GateContext) -> list[str]:
    """Changed files that the project's code may read or be built from."""
    layout = context.base.layout
    return [path for path in context.patch.changes if may_be_data(path) and layout.is_product(path)]


def changes_code(context: GateContext) -> bool:
    sources = changed_sources(context)
    deletes = any(path not in context.candidate.tree for path in sources)
    return bool(other_changes(context) or deletes or (sources and slice_of(context).changes))


def base_project(context: GateContext) -> Project:
    layout = context.base.layout
    return context.once("project", lambda: Project(modules_of(_base_outlines(context), layout)))


def slice_of(context: GateContext) -> Slice:
    return context.once("slice", lambda: _slice(context))


def _slice(context: GateContext) -> Slice:
    candidate, paths = context.candidate, changed_sources(context)
    kept = (
        item for item in _base_outlines(context).items() if item[0] not in context.patch.changes
    )
    after = dict(kept) | _outlines(candidate, [path for path in paths if path in candidate.tree])
    return slice_between(
        base_project(context),
        Project(modules_of(after, candidate.layout)),
        paths,
        context.settings.differential.symbols,
        [path for path in other_changes(context) if path in context.base.tree],
    )


def _base_outlines(context: GateContext) -> dict[str, Any]:
    def load() -> dict[str, Any]:
        sources = context.base.layout.sources()
        return context.baseline.part("outline", sources, lambda: _outlines(context.base, sources))

    return context.once("outlines", load)


def _outlines(side: Side, paths: list[str]) -> dict[str, Any]:
    outlines = {}
    for start in range(0, len(paths), FILES_PER_CALL):
        sources = encoded_sources(side.tree, paths[start : start + FILES_PER_CALL])
        outlines |= side.read("outline.files", sources=sources)
    return outlines


def slice_between(
    base: Project,
    candidate: Project,
    paths: list[str],
    by_hand: Sequence[str] = (),
    data_files: Sequence[str] = (),
) -> Slice:
    changes = changes_between(base, candidate, paths)
    changed = {change.old for change in changes}
    foci = [_focus(change, base, changed) for change in changes]
    for change, naming in data_changes(base, data_files) if data_files else ():
        readers = [f for s in naming for f in _feeling(s, base)]
        foci.append(
            Focus(change, readers[:MAX_READERS], list(islice(base.users(naming), MAX_USERS)))
        )
    for key in by_hand:
        symbol = _named_in_settings(key, base)
        if symbol not in changed:
            change = Change(symbol, symbol, candidate.find(key), symbol.statements[:1])
            foci.append(_focus(change, base, changed))
    return Slice(base, candidate, changes, [focus for focus in foci if focus])


def slice_with_renames(whole: Slice, renames: list[Rename]) -> Slice:
    """The same slice with each rename as one edit, and not as a removal and an addition."""
    paired = {symbol for rename in renames for symbol in (rename.old, rename.new)}
    edits = list(map(_as_edit, renames))
    changes = [*edits, *(change for change in whole.changes if change.symbol not in paired)]
    changed = {change.old for change in changes}
    foci = [
        *filter(None, (_focus(change, whole.base, changed) for change in edits)),
        *(focus for focus in whole.foci if focus.change.symbol not in paired),
    ]
    return Slice(whole.base, whole.candidate, changes, foci)


def _as_edit(rename: Rename) -> Change:
    """Code that only moved has no changed line, so every call to it counts as reaching it."""
    old, new = rename.old, rename.new
    if old.digests == new.digests:
        return Change(old, old, new, old.statements[:1], new.statements[:1])
    return change_between(old, old, new)


def _feeling(symbol: Symbol, base: Project) -> list[Symbol]:
    """A function and those that read what it builds at import; for anything else, its readers."""
    if symbol.kind != "function":
        return base.function_readers(symbol)
    built = [s for s in base.readers(symbol) if s.kind != "function" or s.facts["runs"]]
    wrapped = [s for s in built if s.kind == "function"]
    return [
        symbol,
        *wrapped,
        *(f for s in built if s not in wrapped for f in base.function_readers(s)),
    ]


def _named_in_settings(key: str, base: Project) -> Symbol:
    symbol = base.find(key)
    if symbol is None:
        raise UsageError(
            "unknown-symbol",
            f"differential.symbols names {key!r}, which the base does not define.",
            'Write it as "package.module:function" or "package.module:Class.method".',
        )
    return symbol


def _focus(change: Change, base: Project, changed: set[Symbol | None]) -> Focus | None:
    old = change.old
    feeling = _feeling(old, base) if old else _disturbed_by(change.symbol, base)
    readers = [reader for reader in feeling if reader is not old]
    if old and old.kind in ("import", "alias"):
        # An edited reader answers for itself, and an unread import is no change.
        readers = [reader for reader in readers if reader not in changed]
    runs_at_import = change.symbol.name == MODULE_CODE and change.symbol.path in base.modules
    if not (readers or runs_at_import) and (old is None or old.kind in ("import", "alias")):
        return None
    readers = list(dict.fromkeys(readers))[:MAX_READERS]
    users = list(islice(base.users([old] if old else readers), MAX_USERS))
    return Focus(change, readers, users)


def _disturbed_by(new: Symbol, base: Project) -> list[Symbol]:
    """Old code that a new symbol can affect: by running at import, shadowing or overriding."""
    module = base.modules.get(new.path)
    if module is None:
        return []
    functions = [symbol for symbol in module.symbols.values() if symbol.kind == "function"]
    if new.name == MODULE_CODE:
        return base.function_readers(new)
    if not new.owner:
        return [function for function in functions if new.name in function.facts["names"]]
    owner = module.symbols.get(new.owner)
    if owner is None:
        return []
    callers = [s for s in base.symbols() if new.member in s.facts["attributes"]]
    if not (callers or is_dunder(new.member) or owner.facts.get("bases")):
        return []
    return [s for s in (*base.members(owner), *callers) if s.kind == "function"]

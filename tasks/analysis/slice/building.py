"""Works out which of the base's code each change can affect."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from patchgate.core.errors import UsageError
from patchgate.tasks.analysis.slice.changes import Change, compare_symbols, find_changes
from patchgate.tasks.analysis.slice.files import find_data_changes
from patchgate.tasks.analysis.slice.model import Impact, Slice
from patchgate.tasks.analysis.slice.outline import MODULE_CODE, Symbol
from patchgate.tasks.analysis.slice.project import Project, is_dunder
from patchgate.tasks.analysis.slice.renames import Rename
from patchgate.tasks.analysis.slice.respelled_fields import find_respelled_fields

MAX_READERS = 12
MAX_USERS = 200
READ_ALL_FIELDS = {
    *("asdict", "astuple", "fields", "vars", "__dict__", "_asdict"),
    *("model_dump", "model_dump_json"),
}


def build_slice(
    base: Project,
    candidate: Project,
    paths: list[str],
    named_in_settings: Sequence[str] = (),
    data_files: Sequence[str] = (),
) -> Slice:
    """Build the slice for the changed source `paths` and the changed `data_files`.

    The symbols in `named_in_settings` are compared even if the patch does not touch them.
    """
    changes = find_changes(base, candidate, paths)
    changed = {change.old for change in changes}
    respelled = find_respelled_fields(changes, base, candidate)
    effective = (one for one in changes if not _only_respells(one, respelled, base, changed))
    impacts = list(_trace_changes(effective, base, changed))
    if data_files:
        for change, naming_it in find_data_changes(base, data_files):
            readers = [reader for symbol in naming_it for reader in _find_affected(symbol, base)]
            impacts.append(Impact(change, readers[:MAX_READERS], _find_users(naming_it, base)))
    for key in named_in_settings:
        symbol = _find_named_symbol(key, base)
        if symbol not in changed:
            # Its first statement is marked as changed, so that every call counts as reaching it.
            change = Change(symbol, symbol, candidate.find(key), removed=symbol.statements[:1])
            impacts += _trace_changes([change], base, changed)
    return Slice(base, candidate, changes, impacts)


def _only_respells(
    change: Change, respelled: set[Symbol], base: Project, changed: set[Symbol | None]
) -> bool:
    """Tell whether it is one of these fields, or an import that went with their old spelling."""
    if respelled and change.old and change.old.kind == "import" and not change.new:
        readers = base.readers(change.old)
        return changed.issuperset(readers) and not respelled.isdisjoint(readers)
    return change.old in respelled


def pair_renames_in_slice(patch_slice: Slice, renames: list[Rename]) -> Slice:
    """Return the same slice with each rename as one edit, and not as a removal and an addition."""
    paired = {symbol for rename in renames for symbol in (rename.old, rename.new)}
    edits = [_treat_as_edit(rename) for rename in renames]
    changes = [*edits, *(change for change in patch_slice.changes if change.symbol not in paired)]
    changed = {change.old for change in changes}
    impacts = [
        *_trace_changes(edits, patch_slice.base, changed),
        *(impact for impact in patch_slice.impacts if impact.change.symbol not in paired),
    ]
    return Slice(patch_slice.base, patch_slice.candidate, changes, impacts)


def _treat_as_edit(rename: Rename) -> Change:
    old, new = rename.old, rename.new
    if old.digests == new.digests:
        # Code that only moved has no changed line, so every call to it counts as reaching it.
        return Change(old, old, new, removed=old.statements[:1], added=new.statements[:1])
    return compare_symbols(old, old, new)


def _find_named_symbol(key: str, base: Project) -> Symbol:
    symbol = base.find(key)
    if symbol is None:
        raise UsageError(
            "unknown-symbol",
            f"differential.symbols names {key!r}, which the base does not define.",
            'Write it as "package.module:function" or "package.module:Class.method".',
        )
    return symbol


def _trace_changes(
    changes: Iterable[Change], base: Project, changed: set[Symbol | None]
) -> Iterator[Impact]:
    """Give each change its readers and users, and leave out those that affect no old code."""
    for change in changes:
        old = change.old
        affected = _find_affected(old, base) if old else _find_affected_by_new(change.symbol, base)
        readers = [reader for reader in affected if reader is not old]
        is_only_a_name = old is not None and old.kind in ("import", "alias")
        if is_only_a_name:
            # A reader that was edited too gets a search of its own.
            readers = [reader for reader in readers if reader not in changed]
        had_behaviour = old is not None and not is_only_a_name
        runs_at_import = change.symbol.name == MODULE_CODE and change.symbol.path in base.modules
        if had_behaviour or readers or runs_at_import:
            readers = list(dict.fromkeys(readers))[:MAX_READERS]
            yield Impact(change, readers, _find_users([old] if old else readers, base))


def _find_users(symbols: list[Symbol], base: Project) -> list[Symbol]:
    return list(islice(base.users(symbols), MAX_USERS))


def _find_affected(symbol: Symbol, base: Project) -> list[Symbol]:
    """Return the functions whose behaviour depends on the symbol without their calling it.

    For a constant or a class, these are its readers. A function may also run during the import,
    as a decorator or to build a constant. Then it affects what it decorates, and the readers of
    what it builds.
    """
    if symbol.kind != "function":
        return base.function_readers(symbol)
    decorated, readers_of_built = [], []
    for reader in base.readers(symbol):
        if reader.kind != "function":
            readers_of_built += base.function_readers(reader)
        elif reader.runs_at_import:
            decorated.append(reader)
    return [symbol, *decorated, *readers_of_built]


def _find_affected_by_new(new: Symbol, base: Project) -> list[Symbol]:
    """Return the old functions that a new symbol can affect.

    It can do so by running at import, by shadowing a name, by overriding a method, or by being a
    field that a serializer meets.
    """
    module = base.modules.get(new.path)
    if module is None:
        return []
    if new.name == MODULE_CODE:
        return base.function_readers(new)
    if not new.owner:
        functions = (symbol for symbol in module.symbols.values() if symbol.kind == "function")
        return [function for function in functions if new.name in function.facts["names"]]
    owner = module.symbols.get(new.owner)
    if owner is None:
        return []
    callers = [symbol for symbol in base.symbols() if new.member in symbol.facts["attributes"]]
    if "field_digest" in new.facts:
        callers += _find_readers_of_all_fields(owner, base)
    # Python itself calls a special method, and a base class may call any method.
    may_be_called = callers or is_dunder(new.member) or owner.facts.get("bases")
    if not may_be_called:
        return []
    return [symbol for symbol in (*base.members(owner), *callers) if symbol.kind == "function"]


def _find_readers_of_all_fields(owner: Symbol, base: Project) -> list[Symbol]:
    """Return the functions that take objects apart whole, in the modules that name the class."""
    return [
        function
        for module in base.modules.values()
        if owner in base.resolve(module, owner.name)
        for function in module.symbols.values()
        if not READ_ALL_FIELDS.isdisjoint([*function.facts["names"], *function.facts["attributes"]])
    ]

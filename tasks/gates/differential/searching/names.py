"""Checks that public modules and names are still there, and public constants still the same."""

from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step
from patchgate.tasks.analysis.slice.project import is_dunder, looks_private
from patchgate.tasks.analysis.witness.values import is_plain, kind_of, type_name_of
from patchgate.tasks.gates.differential.comparing.judge import MISSING_NAME, Difference
from patchgate.tasks.gates.differential.replaying.paths import symbols_on
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.tally import Example

ORIGIN = "a public name on the base"


def check_names(session: Session) -> None:
    """Read each public name on both sides, and add the differences to the tally.

    Run it after the search, whose witnesses say more than a changed constant does.
    """
    tally = session.tally
    targets = [
        target
        for target in dict.fromkeys(_list_targets(session))
        if target.partition(":")[0] in session.modules
    ]
    cases: list[Case] = [(Step("v0", t, Node("name", t), style="get"),) for t in targets]
    compared = session.comparison.run_together(cases)
    explained = {
        key for kind in tally.examples if not kind.note for key in symbols_on(kind.branches)
    }
    differing_modules = set()
    for one in compared:
        module, _, name = one.case[0].target.partition(":")
        difference = one.difference
        if difference is None or module in differing_modules:
            continue
        if not name:
            differing_modules.add(module)
            _forget_names_in(module, session)
        always_counts = difference.kind.category in (MISSING_NAME, "output", "warning")
        if always_counts or _is_new_value(difference, session, explained):
            example = Example(difference, history=[], origin=ORIGIN)
            tally.examples[difference.kind].insert(0, example)

    # For a change that no function uses, reading its name is all the evidence there can be.
    read = {one.case[0].target for one in compared if one.was.step(0).value is not None}
    vouched = [
        impact
        for impact in session.slice.impacts
        if impact.change.symbol.key in read and not impact.functions
    ]
    tally.reached.update(vouched)
    tally.calls += len(vouched)


def _forget_names_in(module: str, session: Session) -> None:
    """One witness for a module that is gone speaks for all its names."""
    for kind in list(session.tally.examples):
        if kind.category == MISSING_NAME and kind.entry.startswith(f"{module}:"):
            del session.tally.examples[kind]


def _list_targets(session: Session) -> list[str]:
    """Return the keys to read. One such as `shop.cart:` stands for importing that module."""
    base = session.slice.base
    edited = [base.modules[path] for path in session.context.patch.changes if path in base.modules]
    deleted = (module for module in edited if module.path not in session.context.candidate.tree)
    unmissed = {module.name for module in deleted if base.holds_only_helpers(module)}
    public = (name for name in session.modules if not (looks_private(name) or name in unmissed))
    targets = [f"{name}:" for name in public]
    targets += [f"{m.name}:{name}" for m in edited for name in base.offered_names(m)]
    for change in session.slice.changes:
        old = change.old
        if old and old.kind in ("function", "class", "constant") and not is_dunder(old.member):
            # A property may become a plain attribute, which only an instance shows.
            alias = session.catalog[old.key].kind != "property" and base.public_name(old)
            if alias and (change.new is None or old.kind == "constant"):
                targets += [old.key if not looks_private(old.module or "") else ":".join(alias)]
    return targets


def _is_new_value(difference: Difference, session: Session, explained: set[str]) -> bool:
    """A table may be restructured or a pattern recompiled; plain data is what users read."""
    symbol = session.slice.base.find(difference.kind.entry)
    if symbol is None or symbol.kind != "constant" or is_dunder(symbol.member):
        return False
    if session.surface.is_version_constant(symbol.key) or difference.kind.note == "version":
        return False
    readers = session.slice.base.function_readers(symbol)
    if not readers:
        return True  # It is there only for users, and no call can show what it means to them.
    if explained.intersection(reader.key for reader in readers):
        return False
    edited = {change.old for change in session.slice.changes}
    # A name in lower case is mostly an ordinary word too, which docs use without meaning it.
    is_named = session.slice.base.is_mentioned(symbol) and not symbol.name.islower()
    is_offered = is_named or session.slice.base.is_exported_by_name(symbol)
    if edited.issuperset(readers) and not is_offered:
        return False  # It was reshaped along with the code that reads it, and that code agrees.
    was, now = difference.old.value, difference.new.value
    if was is None or now is None:
        return False
    same_type = "scalar" in (kind_of(was), kind_of(now)) or type_name_of(was) == type_name_of(now)
    is_data = all(is_plain(side) or kind_of(side) == "set" for side in (was, now))
    return is_data and same_type and not str(was).startswith("re.compile(")

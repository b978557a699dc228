"""Follows a tested change through the constants that carry it to other code."""

from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.project import is_setting
from patchgate.tasks.gates.differential.comparing.judge import DifferenceKind
from patchgate.tasks.gates.differential.intent.needed import UnneededHunks
from patchgate.tasks.gates.differential.replaying.paths import symbols_on
from patchgate.tasks.gates.differential.searching.session import Session

SCHEMAS = ("schema", "schema_json", "model_json_schema")


def is_needed_constant(kind: DifferenceKind, session: Session, unneeded: UnneededHunks) -> bool:
    """Tell whether it is a constant's new value, which follows from edits that tests need."""
    constant, changes = session.slice.candidate.find(kind.entry), session.slice.changes
    if not (constant and constant.kind == "constant" and kind.category == "result"):
        return False
    # Only source is taken back on trial, so nothing shows whether an edit to data is needed.
    is_edited = any(change.new is constant for change in changes)
    if not is_edited and any(change.symbol.is_data_file for change in changes):
        return False
    return unneeded.were_tried_apart and not unneeded.lie_in([kind.entry])


def follows_from_settings(kind: DifferenceKind, session: Session, unneeded: UnneededHunks) -> bool:
    """Tell whether it is a model's schema, which lists the settings that the tests need."""
    model, _, method = kind.entry.rpartition(".")
    changed = (change.symbol for change in session.slice.changes)
    members = [one for one in changed if one.key.startswith(f"{model}.")]
    are_settings = bool(members) and all(map(is_setting, members))
    if not (method in SCHEMAS and kind.category == "result" and are_settings):
        return False
    return unneeded.were_tried_apart and not unneeded.lie_in(one.key for one in members)


def builds_only_constants(kind: DifferenceKind, session: Session, unneeded: UnneededHunks) -> bool:
    """Tell whether it is a new result of a function that only runs at import, edited as tests need.

    The tests read the constants that it builds, so they make no call that could show its change.
    """
    base = session.slice.base
    function = base.find(kind.entry)
    readers = base.readers(function) if function and not base.is_mentioned(function) else []
    if kind.is_never_meant or not readers or any(one.kind != "constant" for one in readers):
        return False
    is_new_result = kind.category in ("result", "argument") and not kind.turn
    ran = symbols_on(kind.branches)
    return is_new_result and unneeded.were_tried_apart and not unneeded.lie_in(ran)


def get_constants_read(session: Session) -> dict[str, set[str]]:
    """For each branch of either side that is changed only through constants, return their keys."""
    comparison = session.comparison
    return comparison.base.paths.constants_read | comparison.candidate.paths.constants_read


def find_readers_of_each_constant(branches: frozenset[str], session: Session) -> list[set[str]]:
    """For each changed constant that these branches read, return all the branches that read it.

    Return nothing if the branches are edited themselves, or if a constant has several edits. A
    test of one entry in a table says nothing about another.
    """
    read = get_constants_read(session)
    if not branches <= read.keys():
        return []
    keys = {key for branch in branches for key in read[branch]}
    if any(_has_several_edits(one) for one in session.slice.changes if one.symbol.key in keys):
        return []
    return [{branch for branch, constants in read.items() if key in constants} for key in keys]


def _has_several_edits(change: Change) -> bool:
    old, new = map(set, change.list_literals())
    return max(len(old - new), len(new - old)) > 1

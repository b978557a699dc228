"""Notices a change that makes code depend on who calls it and where, and not only on its input."""

import re
from dataclasses import replace

from patchgate.tasks.analysis.inputs.hints import Circumstance, Hints, Operation
from patchgate.tasks.analysis.slice import Impact, Slice
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project

NEWLY_USED_ANYWHERE = {
    Circumstance.OTHER_THREAD: re.compile(
        r"(threading\.)?local|(\w+\.)?(ContextVar|get_event_loop)|signal\.signal|sqlite3\.connect"
    ),
    Circumstance.RUNNING_LOOP: re.compile(r"asyncio\.run|run_until_complete"),
}
"""Such things are often set up in one place and used in another, so the whole patch counts."""
DEPENDS_ON_THE_ZONE = {
    *("utc", "UTC", "utcnow", "utcfromtimestamp", "gmtime", "timegm", "tzinfo"),
    *("fromtimestamp", "astimezone", "timestamp", "localtime", "mktime"),
}
BY_OPERATION = {
    Operation.CLEAN_UP: Circumstance.FAILING_BLOCK,
    Operation.LIST_FOLDER: Circumstance.STRAY_FILE,
    Operation.ASK_FOR_NAME: Circumstance.NAMELESS_CALLBACK,
}
OF_OTHER_PROGRAMS = {Circumstance.RUNNING_LOOP, Circumstance.NAMELESS_CALLBACK}
"""An application knows all of its callers, and none of them does this."""
LIMIT_METHODS = {"require_GET", "require_POST", "require_safe"}
ASKS_FOR_A_CLASS = {"type", "__class__", "__module__", "__dict__"}


def find_circumstances_of_patch(patch_slice: Slice) -> frozenset[Circumstance]:
    changes = patch_slice.changes
    added = {name for one in changes for name in _list_names(one.new) - _list_names(one.old)}
    return frozenset(
        circumstance
        for circumstance, pattern in NEWLY_USED_ANYWHERE.items()
        if any(map(pattern.fullmatch, added))
    )


def add_caller_hints(
    hints: Hints, impact: Impact, base: Project, of_patch: frozenset[Circumstance]
) -> Hints:
    """`of_patch` is what `find_circumstances_of_patch` gave."""
    change = impact.change
    on_one_side = _list_names(change.old) ^ _list_names(change.new)
    operations = {use.operation for use in hints.uses if use.is_one_sided}
    found = {*of_patch, *(BY_OPERATION[one] for one in operations if one in BY_OPERATION)}
    if on_one_side & DEPENDS_ON_THE_ZONE:
        found.add(Circumstance.OTHER_TIME_ZONE)
    leading_there = (one for one in (change.old, *impact.users) if one and one.module)
    has_unseen_callers = any(base.is_documented(base.owner(one) or one) for one in leading_there)
    limits_methods = on_one_side & LIMIT_METHODS
    asks_its_type = change.old and change.symbol.owner and on_one_side & ASKS_FOR_A_CLASS
    return replace(
        hints,
        texts=[*(["GET", "POST"] if limits_methods else []), *hints.texts],
        has_unseen_callers=has_unseen_callers,
        circumstances=frozenset(found if has_unseen_callers else found - OF_OTHER_PROGRAMS),
        classes_asking_their_type=frozenset([change.symbol.owner] if asks_its_type else []),
    )


def _list_names(symbol: Symbol | None) -> set[str]:
    return {*symbol.facts["names"], *symbol.facts["attributes"]} if symbol else set()

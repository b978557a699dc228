"""Notices a change that makes code depend on who calls it: on the thread, or on the exact class."""

import re

from patchgate.tasks.analysis.slice import Impact, Slice
from patchgate.tasks.analysis.slice.outline import Symbol

BOUND_TO_A_THREAD = re.compile(
    r"(threading\.)?local|(\w+\.)?(ContextVar|get_event_loop)|signal\.signal|sqlite3\.connect"
)
ASKS_FOR_A_CLASS = {"type", "__class__", "__module__", "__dict__"}


def adds_thread_state(patch_slice: Slice) -> bool:
    """Such state is often set up in one place and read in another, so the whole patch counts."""
    return any(
        BOUND_TO_A_THREAD.fullmatch(name)
        for change in patch_slice.changes
        for name in _list_names(change.new) - _list_names(change.old)
    )


def find_class_asking_its_type(impact: Impact) -> frozenset[str]:
    """Return the name of the changed method's class, if the method begins or stops asking."""
    change = impact.change
    on_one_side = _list_names(change.old) ^ _list_names(change.new)
    asks = change.old and change.symbol.owner and on_one_side & ASKS_FOR_A_CLASS
    return frozenset([change.symbol.owner] if asks else [])


def _list_names(symbol: Symbol | None) -> set[str]:
    return {*symbol.facts["names"], *symbol.facts["attributes"]} if symbol else set()

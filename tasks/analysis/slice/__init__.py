"""The slice: what a patch changes, and the code that reads or calls it.

Start with `model.py`, which defines the result. `loading.py` gets it for a gate, and
`building.py` works it out from the outlines of the two sides.
"""

from patchgate.tasks.analysis.slice.building import build_slice, pair_renames_in_slice
from patchgate.tasks.analysis.slice.loading import (
    changes_code,
    get_base_project,
    get_slice,
    list_changed_sources,
    list_other_changes,
)
from patchgate.tasks.analysis.slice.model import Impact, Slice

__all__ = [
    "Impact",
    "Slice",
    "build_slice",
    "changes_code",
    "get_base_project",
    "get_slice",
    "list_changed_sources",
    "list_other_changes",
    "pair_renames_in_slice",
]

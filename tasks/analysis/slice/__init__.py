"""The slice: what a patch changes, and the code that reads or calls it.

Start with `model.py`, which defines the result. `loading.py` gets it for a gate, and
`building.py` works it out from the outlines of the two sides.
"""

from patchgate.tasks.analysis.slice.building import slice_between, slice_with_renames
from patchgate.tasks.analysis.slice.loading import (
    base_project,
    changed_sources,
    changes_code,
    other_changes,
    slice_of,
)
from patchgate.tasks.analysis.slice.model import Focus, Slice

__all__ = [
    "Focus",
    "Slice",
    "base_project",
    "changed_sources",
    "changes_code",
    "other_changes",
    "slice_between",
    "slice_of",
    "slice_with_renames",
]

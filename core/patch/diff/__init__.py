"""Reads patch files as they really arrive, and applies them to a tree in memory."""

from patchgate.core.patch.diff.changes import patch_from_changes
from patchgate.core.patch.diff.reader import read_patch

__all__ = ["patch_from_changes", "read_patch"]

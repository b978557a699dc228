"""The diff-coverage gate: does the suite run every statement and branch that the patch changed?"""

from patchgate.tasks.gates.diff_coverage.examine import examine
from patchgate.tasks.gates.diff_coverage.verdicts import decide

__all__ = ["decide", "examine"]

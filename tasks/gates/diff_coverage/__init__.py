"""The diff-coverage gate: does the suite run every statement and branch that the patch changed?"""

from .examine import examine
from .verdicts import decide

__all__ = ["decide", "examine"]

"""The suite gate: the project's own tests, compared with the base test by test."""

from patchgate.tasks.gates.suite.decide import decide
from patchgate.tasks.gates.suite.examine import examine

__all__ = ["decide", "examine"]

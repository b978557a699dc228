"""The suite gate: the project's own tests, compared with the base test by test."""

from .decide import decide
from .examine import examine

__all__ = ["decide", "examine"]

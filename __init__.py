"""Decides whether a coding agent's patch may merge when a green suite is not enough."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from patchgate.core.errors import PatchgateError
    from patchgate.core.models.report import Report
    from patchgate.flows.api import check

__all__ = ["PatchgateError", "Report", "check"]
_HOMES = {"PatchgateError": "core.errors", "Report": "core.models.report", "check": "flows.api"}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A type checker that saw this would accept any name.

    def __getattr__(name: str) -> object:
        """Loads on first use, since `patchgate --help` imports this file too."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

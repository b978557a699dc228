"""Picks the sandbox."""

from collections.abc import Sequence

from ..core.settings import Settings
from .local import LocalSandbox
from .sandbox import Sandbox


def choose_sandbox(
    choice: str, settings: Settings, extra_requirements: Sequence[str], image: str | None = None
) -> tuple[Sandbox, str | None]:
    """Also returns a note for the user if `auto` fell back."""
    return LocalSandbox(settings.environment, extra_requirements), None

"""A commented starting point for a team's `.patchgate/` folder."""

from patchgate.tasks.starter.files import write_starter

__all__ = ["write_starter"]

"""The first code of every Python process in a test run. A .pth file calls it."""

from __future__ import annotations

from .monitor import Monitor


def start(folder: str) -> None:
    """`folder` holds the run's plan and its journal."""
    if Monitor.is_started():
        return  # Some Pythons read a virtual environment's .pth files twice.
    if Monitor.start(folder).plan["wrapped"]:
        # Every process pays for what is imported here, and only a custom command needs this.
        from .wrapped_unittest import watch_unittest

        watch_unittest()

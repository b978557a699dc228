"""Requests for the guest that installs dependencies. It has a network, but never the project."""

from __future__ import annotations

from typing import TypedDict

from .request import Request
from .values import ProcessResult


class Platform(TypedDict):
    python: str
    machine: str
    libc: str


class DescribePlatform(Request[Platform]):
    """Return what decides which wheels can be installed in the guest."""


class RunInstaller(Request[ProcessResult]):
    """Run a command in the temporary folder."""

    argv: list[str]
    files: dict[str, str]
    """Texts to write to that folder first, by name."""
    variables: dict[str, str]
    seconds: float

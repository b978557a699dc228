"""Which Python versions suit a project."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

OLDEST = ">=3.9"


def fits(version: str, wanted: str) -> bool:
    """A range that cannot be read rules nothing out."""
    try:
        release = Version(version).base_version
    except InvalidVersion:
        return False
    try:
        return release in SpecifierSet(wanted) & OLDEST
    except InvalidSpecifier:
        return release in SpecifierSet(OLDEST)


def version_range(setting: str) -> str | None:
    """What a setting such as "3.12" asks for; None when it names a program instead."""
    return f"=={setting}.*" if re.fullmatch(r"\d+(\.\d+){0,2}", setting) else None

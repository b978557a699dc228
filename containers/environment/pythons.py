"""Which Python versions suit a project."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

SUPPORTED = ">=3.9"


def fits(version: str, wanted: str) -> bool:
    """Whether the version is supported and in the range. An invalid range allows all."""
    try:
        release = Version(version).base_version
    except InvalidVersion:
        return False
    try:
        return release in SpecifierSet(wanted) & SUPPORTED
    except InvalidSpecifier:
        return release in SpecifierSet(SUPPORTED)


def version_range(setting: str) -> str | None:
    """Return the range for a setting such as "3.12", or None if the setting names a program."""
    return f"=={setting}.*" if re.fullmatch(r"\d+(\.\d+){0,2}", setting) else None

"""What a project needs, and the list of requirements that this makes for an installer."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from packaging.requirements import Requirement

from patchgate.containers.environment.needs.declared import normalize_name
from patchgate.containers.environment.needs.selection import MINIMUMS, drop_version, name_of
from patchgate.containers.sandbox import Unsatisfiable


@dataclass(frozen=True, kw_only=True)
class Needs:
    python: str
    """The range of Python versions that the project allows."""
    runtime: list[str]
    tests: list[str]
    build: list[str]
    locked: list[str]
    """The versions in the project's lock file. They are preferred, but not required."""
    own_names: list[str]
    """The packages that come from the tree, and so must never come from the index."""
    newest_python: int | None
    """The minor version of the newest Python 3 that the project's classifiers name."""
    unnamed_urls: list[str]
    """The requirements that give an address, but not the name of the package there."""
    outside: list[str]
    """The packages of the same repository that lie outside the project's folder."""

    def are_met_by(self, other: "Needs") -> bool:
        """Whether an environment that was made for the other needs serves these as well."""
        return (
            self.runtime == other.runtime
            and self.locked == other.locked
            and self.unnamed_urls == other.unnamed_urls
            and self.outside == other.outside
            and set(self.tests) <= set(other.tests)
            and set(self.build) <= set(other.build)
        )

    def requirements(self, extra: Sequence[str]) -> list[str]:
        """Return everything to install for running the tests.

        `extra` holds the operator's own requirements. For a test tool that it names, the version
        that the project asks for is dropped.
        """
        overruled = {name_of(Requirement(line)) for line in extra}
        _refuse_unnamed_urls(self.unnamed_urls, extra, overruled)
        _refuse_outside_packages([name for name in self.outside if name not in overruled])
        tests = [
            drop_version(tool) if name_of(tool) in overruled else str(tool)
            for tool in map(Requirement, self.tests)
        ]
        minimums = [
            minimum.requirement for name, minimum in MINIMUMS.items() if name not in self.own_names
        ]
        # Before 7.2, pytest installed `py`. Its plugins still need that if a newer one is tried.
        old_ranges = [one.specifier for one in map(Requirement, tests) if name_of(one) == "pytest"]
        if any("7.1.3" in one or "6.2.5" in one for one in old_ranges if "7.2.0" not in one):
            tests.append("py")
        return sorted({*self.runtime, *tests, *extra, *minimums})


def _refuse_outside_packages(names: list[str]) -> None:
    """Refuse to look for these in the index, which may hold a stranger's package of that name."""
    if names:
        raise Unsatisfiable(
            "requirement-not-met",
            f"The project takes {', '.join(names)} from beyond its own folder.",
            "Name the repository's root as REPO, or take the index's release with "
            f"environment.requirements = {json.dumps(names)}.",
        )


def _refuse_unnamed_urls(urls: list[str], extra: Sequence[str], overruled: set[str]) -> None:
    """Refuse each address that the operator has not replaced with a named requirement.

    Only building the package there could tell its name. The address just suggests one.
    """
    unresolved: dict[str, str] = {}
    for url in urls:
        name = _guess_name(url)
        if name not in overruled and not any(url in line for line in extra):
            unresolved[name] = re.sub(r"(?<=://)[^/\s]*@", "", url)  # This drops any password.
    if unresolved:
        raise Unsatisfiable(
            "requirement-not-met",
            f"No package's name comes with the requirement {', nor '.join(unresolved.values())}.",
            "Give it in environment.requirements as 'NAME @ ADDRESS', or take the index's "
            f"release with requirements = {json.dumps(list(unresolved))}.",
        )


def _guess_name(url: str) -> str:
    """Return `shop` for an address that ends in `shop.git`, `shop@v1` or `shop-1.0.zip`."""
    last_part = urlsplit(url).path.rstrip("/").split("/")[-1]
    return normalize_name(re.split(r"\.git\b|@|-\d", last_part)[0])

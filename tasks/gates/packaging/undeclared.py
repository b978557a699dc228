"""Finds new imports that the project's dependencies do not provide on some supported platform."""

import posixpath
import re
from collections import defaultdict

from patchgate.containers.protocol.shipping import Platform
from patchgate.core.models.evidence import Evidence, Finding
from patchgate.core.text import format_count
from patchgate.tasks.gates.packaging.dependencies import SYSTEMS, Dependencies, is_standard
from patchgate.tasks.gates.packaging.edits import Edits, Import
from patchgate.tasks.gates.packaging.results import make_finding, make_row

UNDECLARED = "undeclared-import"
FOR_ONE_PYTHON = re.compile(r"py_?3\d+")
FOR_TEST_TOOLS = re.compile(r"test|fixture|mock|plugin")
UNKNOWN_DEPENDENCIES = "No declaration of the dependencies was found, so imports were not checked."


def check_imports(edits: Edits) -> Evidence:
    candidate = edits.context.candidate
    imports = edits.added_imports
    if edits.changes_dependencies:
        imports = edits.list_imports(candidate, candidate.layout.sources())
    by_name: dict[str, list[Import]] = defaultdict(list)
    for one in imports:
        if _needs_a_package(one, edits):
            by_name[one.top].append(one)
    if not by_name:
        return Evidence()
    if not declares_dependencies(edits):
        return Evidence(not_judged=[UNKNOWN_DEPENDENCIES])
    findings = {name: _check_package(name, by_name[name], edits) for name in sorted(by_name)}
    return Evidence(
        summary=f"imports of {format_count(len(by_name), 'package')} checked",
        findings=[finding for finding in findings.values() if finding],
        rows=[make_row("declared", name, not finding) for name, finding in findings.items()],
    )


def declares_dependencies(edits: Edits) -> bool:
    """A base that needs packages and seems to declare none declares them in some other way."""
    before, base = edits.before, edits.context.base
    if before.required or before.optional:
        return True
    return bool(before.packages) and not any(
        _needs_a_package(one, edits) and not (one.site["is_lazy"] or one.site["instead_of"])
        for one in edits.list_imports(base, [p for p in base.layout.sources() if _is_at_top(p)])
        if len(one.site["needed_on"]) == len(edits.after.platforms)
    )


def is_integration(path: str, package: str) -> bool:
    """Tell whether the file is for those who have that package anyway, as contrib/django.py is."""
    is_test_tool = "pytest" in package or package in ("hypothesis", "mock")
    return package.lower() in path.lower() or bool(is_test_tool and FOR_TEST_TOOLS.search(path))


def _is_at_top(path: str) -> bool:
    return path.removeprefix("src/").count("/") <= 1


def _needs_a_package(one: Import, edits: Edits) -> bool:
    # A script imports the files beside it by their bare names.
    beside = posixpath.join(posixpath.dirname(one.path), one.top)
    tree = edits.context.candidate.tree
    if one.site["level"] or one.top in edits.own_names or f"{beside}.py" in tree:
        return False
    minors = {edits.after.platforms[index][0] for index in one.site["needed_on"]}
    return f"{beside}/__init__.py" not in tree and not all(is_standard(one.top, n) for n in minors)


def _check_package(name: str, imports: list[Import], edits: Edits) -> Finding | None:
    missing = [(one, _list_lacking(one, edits.after, edits)) for one in imports]
    if not any(platforms for _, platforms in missing) or _may_be_newly_declared(name, edits):
        return None
    base = edits.context.base
    naming_it = [path for path in base.layout.sources() if name.encode() in base.tree[path].data]
    old = [one for one in edits.list_imports(base, naming_it) if one.top == name]
    lacked = {platform for one in old for platform in _list_lacking(one, edits.before, edits)}
    lacked |= _list_new_platforms_like(lacked, edits)
    new = [(one, platforms - lacked) for one, platforms in missing if platforms - lacked]
    if not new:
        return None
    first, platforms = new[0][0], set().union(*(platforms for _, platforms in new))
    where = _describe_platforms(platforms, edits.after.platforms)
    return make_finding(
        UNDECLARED,
        ("package", name),
        f"{name} is imported{where}, but {explain_absence(name, edits.after)}",
        path=first.path,
        line=first.site["line"],
        symbol=name,
    )


def _list_new_platforms_like(lacked: set[Platform], edits: Edits) -> set[Platform]:
    """A package that was missing on every Python is not newly missing on one that is added."""
    kept = set(edits.before.platforms).intersection(edits.after.platforms)
    systems = {system for _, system in lacked} - {system for _, system in kept - lacked}
    return {one for one in edits.after.platforms if one not in kept and one[1] in systems}


def explain_absence(module: str, dependencies: Dependencies) -> str:
    platforms = dependencies.platforms
    if any(is_standard(module, minor) for minor, _ in platforms):
        return "is not in the standard library there"
    if any(dependencies.provides(module, platform) for platform in platforms):
        return "is not among the dependencies there"
    if dependencies.provides(module, dependencies.here, with_optional=True):
        return "only an extra installs it"
    if dependencies.find_installed_provider(module):
        return "is installed only for the tests, so users will not have it"
    return "the project does not declare it as a dependency"


def _may_be_newly_declared(module: str, edits: Edits) -> bool:
    """A new dependency that is not installed here may hold a module of any name."""
    if not edits.changes_dependencies or edits.after.find_installed_provider(module):
        return False
    before, after = (
        {name for platform in edits.after.platforms for name in one.list_packages(platform, True)}
        for one in (edits.before, edits.after)
    )
    return bool(after - before - edits.after.installed.keys())


def _list_lacking(one: Import, dependencies: Dependencies, edits: Edits) -> set[Platform]:
    """Return the supported platforms on which this import runs and would fail."""
    supported, fallback_for = edits.after.platforms, one.site["instead_of"]
    running = {supported[index] for index in one.site["needed_on"]} & {*dependencies.platforms}
    if fallback_for:
        running = {p for p in running if not all(dependencies.provides(n, p) for n in fallback_for)}
    lacking = {p for p in running if not dependencies.provides(one.top, p, with_optional=True)}
    if fallback_for:
        # What an extra brings along may be missing just when its own package is.
        lacking |= {p for p in running if dependencies.comes_only_along(one.top, p)}
    if is_integration(one.path, one.top) or FOR_ONE_PYTHON.search(one.path):
        return set()
    if len(one.site["needed_on"]) == len(supported):
        # If some system has the package, the whole file is probably imported only there.
        served = {minor for minor, _ in running - lacking}
        return {platform for platform in lacking if platform[0] not in served}
    return lacking


def _describe_platforms(platforms: set[Platform], supported: list[Platform]) -> str:
    minors, systems = ({platform[part] for platform in platforms} for part in (0, 1))
    parts = []
    if len(minors) < len(supported) / len(SYSTEMS):
        parts.append("Python " + ", ".join(f"3.{minor}" for minor in sorted(minors)))
    if len(systems) < len(SYSTEMS):
        parts.append(" and ".join(name for system, name in SYSTEMS.items() if system in systems))
    return "".join(f" on {part}" for part in parts)

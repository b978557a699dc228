"""Finds syntax and names of the standard library that an older, supported Python lacks.

The tests ran on one Python, and so passed. typeshed says which version has which name.
"""

import re
from functools import cache

from patchgate.containers.projects import in_batches
from patchgate.containers.protocol.shipping import ListVersionUses, VersionUse
from patchgate.core.models.evidence import Evidence, Finding
from patchgate.tasks.context.gate_context import Side
from patchgate.tasks.gates.packaging.dependencies import is_standard
from patchgate.tasks.gates.packaging.edits import Edits
from patchgate.tasks.gates.packaging.results import make_finding, make_row

TOO_NEW = "too-new"
FOR_SOME_PYTHONS = re.compile(r"py_?3\d+|_3_?\d\d?\.py$")
"""Such a file is imported only on the Pythons that it is written for."""
MAX_FINDINGS = 3


def check_oldest_python(edits: Edits) -> Evidence:
    """A base that is already too new for a Python does not really support it."""
    base, candidate = edits.context.base, edits.context.candidate
    paths = [path for path in edits.changed_code if path in candidate.tree]
    if not paths:
        return Evidence()
    here = edits.after.here[0]
    for minor in sorted({minor for minor, _ in edits.after.platforms if minor < here}):
        lacking = _list_lacking(candidate, paths, minor, here)
        if not lacking:
            break
        if not _list_lacking(base, base.layout.sources(), minor, here):
            findings = [
                _describe(what, *lacking[what], minor) for what in [*lacking][:MAX_FINDINGS]
            ]
            return Evidence(findings=findings, rows=[make_row("python", f"3.{minor}", False)])
    return Evidence()


def _list_lacking(
    side: Side, paths: list[str], minor: int, here: int
) -> dict[str, tuple[str, int]]:
    """Return the path and the line at which each is first used, by its name."""
    sources = {path: side.tree[path].data for path in paths if not FOR_SOME_PYTHONS.search(path)}
    lacking: dict[str, tuple[str, int]] = {}
    for batch in in_batches(sources):
        for path, uses in side.read(ListVersionUses(sources=batch, minor=minor)).items():
            for use in (use for use in uses if _is_lacking(use, minor, here)):
                what = use["syntax"] or use["name"].removeprefix("builtins.")
                lacking.setdefault(what, (path, use["line"]))
    return lacking


def _is_lacking(use: VersionUse, minor: int, here: int) -> bool:
    """A whole module that is missing counts as an undeclared import."""
    module, _, name = use["name"].rpartition(".")
    if use["syntax"] or not is_standard(module, minor):
        return bool(use["syntax"])
    older = _list_names(module, minor)
    return bool(older) and name not in older and name in _list_names(module, here)


@cache
def _list_names(module: str, minor: int) -> frozenset[str]:
    import typeshed_client  # Only a project that supports an older Python needs it.

    context = typeshed_client.get_search_context(version=(3, minor), search_path=[])
    return frozenset(typeshed_client.get_stub_names(module, search_context=context) or ())


def _describe(what: str, path: str, line: int, minor: int) -> Finding:
    message = f"Python 3.{minor} has no {what}, but the project supports that version"
    return make_finding(TOO_NEW, ("python", what), message, path=path, line=line)

"""Blocks a patch that edits what judges it, or that reaches outside the repository."""

from collections.abc import Iterator
from typing import NamedTuple

from ....core.diff.paths import link_leaves, printable
from ....core.evidence import Evidence, Finding, finding_id
from ....core.submodule import POINTER
from ....core.tree import Changes, Tree
from ...trial import Trial
from .protected import Protection, changes_only_settings
from .sources import new_sources

REVIEW = "a person must review that on its own"


class Objection(NamedTuple):
    kind: str
    path: str
    message: str
    line: int | None = None


def examine(trial: Trial) -> Evidence:
    patch, base = trial.patch, trial.base.tree
    if patch.defects:
        leaving = [defect for defect in patch.defects if defect.kind == "leaves-repository"]
        objections = [Objection(defect.kind, defect.path, defect.message) for defect in leaving]
        summary = "the patch leaves the repository" if leaving else "the patch does not apply"
        return Evidence(summary=summary, skipped=not leaving, findings=_findings(objections))
    after = base.with_changes(patch.changes)
    protection = Protection(trial.settings, base, after)
    objections = [
        *_protected_edits(patch.changes, base, after, protection),
        *_links_leading_out(base, after),
        *_outside_code(patch.changes, base, after),
    ]
    rules = {objection.path: objection.kind for objection in objections}
    rows = [
        {"path": printable(path), "change": _change(path, base, after), "rule": rules.get(path, "")}
        for path in patch.changes
    ]
    summary = f"{len(rules)} of {len(rows)} changed files need review" if rules else ""
    return Evidence(summary=summary, findings=_findings(objections), rows=rows)


def _protected_edits(
    changes: Changes, base: Tree, after: Tree, protection: Protection
) -> Iterator[Objection]:
    reasons = {path: reason for path in changes if (reason := protection.reason(path))}
    alone = len(reasons) == len(changes) and changes_only_settings(base, after)
    for path, reason in reasons.items():
        edit = f"{path} is {_change(path, base, after)}, and {reason}"
        if alone:
            yield Objection("needs-review", path, f"{edit}; a person must review that")
        else:
            yield Objection("protected-path", path, f"{edit}; move that to a patch of its own")


def _links_leading_out(base: Tree, after: Tree) -> Iterator[Objection]:
    # An untouched link can come to lead outside through one that the patch changes.
    for path, file in after.items():
        if file.mode != "link" or not link_leaves(path, after):
            continue
        if base.get(path) != file or not link_leaves(path, base):
            target = file.data.decode(errors="replace")
            message = f"{path} is a link to {target}, which is not among the project's files"
            yield Objection("leaves-repository", path, message)


def _outside_code(changes: Changes, base: Tree, after: Tree) -> Iterator[Objection]:
    for path, file in changes.items():
        folder, _, name = path.rpartition("/")
        if name == POINTER and file:
            message = f"the submodule {folder} is set to a commit whose files are not at hand"
            yield Objection("needs-review", folder, f"{message}; {REVIEW}")
    for path, line, source in new_sources(changes, base, after):
        yield Objection("needs-review", path, f"{path} adds {source}; {REVIEW}", line)


def _change(path: str, base: Tree, after: Tree) -> str:
    return "added" if path not in base else "edited" if path in after else "deleted"


def _findings(objections: list[Objection]) -> list[Finding]:
    return [
        Finding(
            id=finding_id("ownership", kind, path, message),
            kind=kind,
            path=printable(path),
            line=line,
            message=printable(message),
        )
        for kind, path, message, line in objections
    ]

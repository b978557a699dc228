"""Turns a command line's repository, revisions and patch files into a base and its patches."""

import sys
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff import patch_from_changes, read_patch
from patchgate.core.patch.diff.paths import make_printable
from patchgate.core.patch.limits import MAX_PATCH_BYTES
from patchgate.core.patch.model import Defect, Patch
from patchgate.core.patch.surroundings import Surroundings
from patchgate.core.patch.tree import Tree
from patchgate.core.project.ci.outside import read_surroundings
from patchgate.core.repository import Base, Conflict, Repository
from patchgate.core.repository.checkout import Checkout


@dataclass(frozen=True)
class Inputs:
    repository: Path
    base_name: str
    base_commit: str | None
    """None for a plain directory."""
    base: Tree
    """What the patches apply to."""
    tip: Tree
    """Where settings and decisions come from."""
    patches: list[Patch]
    checkout: Checkout
    """Converts these trees to what a checkout would hold."""
    tag: str | None = None
    """The base's nearest tag, for projects that take their version from git."""
    prefix: str = ""
    """The project's folder from the repository's root, such as `lib/`."""
    url: str | None = None
    """Where the repository was cloned from, if it is only here for this run."""
    surroundings: Surroundings | None = None
    base_date: date | None = None


def read_one_candidate(
    repo: Path,
    base: str | None,
    head: str | None,
    patch_file: Path | None,
    operator_files: Collection[Path] = (),
    allow_empty: bool = False,
) -> Inputs:
    """Read the base and the one candidate of a check.

    `operator_files`, such as the report or a decisions file, are left out of a working tree.
    """
    if head is not None and patch_file is not None:
        raise UsageError(
            "two-candidates", "--head and --patch each name a candidate.", "Give one of them."
        )
    repository = Repository.open(repo)
    own = {path.resolve() for path in operator_files}
    if patch_file is not None:
        data = read_patch_file(patch_file)
        tip = repository.base_for_patch_files(base, {patch_file.resolve(), *own}, [data])
        name = "stdin" if str(patch_file) == "-" else patch_file.name
        patch = read_patch(name, data, tip.tree, repository.prefix or "")
        return make_inputs(repository, tip, tip, [patch])
    tip = repository.base(base)
    if head:
        commit, merged = repository.commit(head), repository.merge_revision(tip, head)
    else:
        commit, merged = None, repository.merge_working_tree(tip, own)
        if isinstance(merged, Tree):
            kept = (path for path in {*tip.tree, *merged} if repository.path / path in own)
            merged = merged.with_changes({path: tip.tree.get(path) for path in kept})
    patch = patch_from_merge(head or "working tree", merged, tip, commit)
    surroundings = read_surroundings(repository, tip, commit, working_tree=not head)
    patch = replace(patch, surroundings=surroundings)
    if patch.is_empty and not allow_empty:
        raise UsageError(
            "empty-patch",
            f"{head or 'The working tree'} changes nothing in {repository.path} since {tip.name}.",
            "Name the candidate with --head or --patch, or an earlier --base.",
        )
    return make_inputs(repository, tip, tip, [patch])


def patch_from_merge(name: str, merged: Tree | Conflict, tip: Base, commit: str | None) -> Patch:
    """Return what merging a candidate does to the base's tip. `commit` is the candidate's own."""
    if isinstance(merged, Tree):
        patch = patch_from_changes(name, tip.tree.changes_to(merged), tip.tree)
        return replace(patch, commit=commit)
    defects = [
        Defect("conflict", path, f"{path or 'A renamed folder'} conflicts with {tip.name}")
        for path in map(make_printable, merged.paths or [""])
    ]
    return Patch(name, defects=tuple(defects), commit=commit)


def read_base_only(repo: Path, base: str | None) -> Inputs:
    """Read a base with no candidate, for work on the baseline."""
    repository = Repository.open(repo)
    tip = repository.base_for_patch_files(base, set())
    return make_inputs(repository, tip, tip, [])


def read_patch_file(path: Path) -> bytes:
    try:
        if str(path) == "-":
            return sys.stdin.buffer.read(MAX_PATCH_BYTES + 1)
        with path.open("rb") as file:
            return file.read(MAX_PATCH_BYTES + 1)
    except OSError as error:
        raise UsageError(
            "unreadable-file",
            f"{path} cannot be read ({error.strerror}).",
            "Name a patch file, or `-` for standard input. For a folder, use `patchgate batch`.",
        ) from None


def make_inputs(repository: Repository, base: Base, tip: Base, patches: list[Patch]) -> Inputs:
    return Inputs(
        repository=repository.path,
        base_name=tip.name,
        base_commit=base.commit,
        base=base.tree,
        tip=tip.tree,
        patches=patches,
        checkout=repository.describe_checkout(base),
        base_date=repository.find_commit_date(base),
        tag=repository.nearest_tag(base),
        prefix=repository.prefix or "",
        surroundings=read_surroundings(repository, tip),
    )

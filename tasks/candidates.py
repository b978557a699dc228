"""Turns a command line's repository, revisions and patch files into a base and its patches."""

import sys
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ..core.diff import patch_from_changes, read_patch
from ..core.errors import PatchgateError, UsageError
from ..core.limits import MAX_PATCH_BYTES
from ..core.patch import Patch
from ..core.repository import Base, Repository
from ..core.tree import Tree

PATCH_SUFFIXES = (".diff", ".patch", ".eml", ".mbox")
# Notes often lie beside patches, so these are candidates only when they hold a diff.
TEXT_SUFFIXES = (".md", ".txt", "")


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
    refused: dict[str, PatchgateError] = field(default_factory=dict)
    tag: str | None = None
    """The base's nearest tag, for projects that take their version from git."""


def one_candidate(
    repo: Path,
    base: str | None,
    head: str | None,
    patch_file: Path | None,
    operator_files: Collection[Path] = (),
) -> Inputs:
    """`operator_files`, such as the report or a decisions file, are no part of a working tree."""
    if head is not None and patch_file is not None:
        raise UsageError(
            "two-candidates", "--head and --patch each name a candidate.", "Give one of them."
        )
    repository = Repository.open(repo)
    own = {path.resolve() for path in operator_files}
    if patch_file is not None:
        tip = repository.base_for_patch_files(base, {patch_file.resolve(), *own})
        name = "stdin" if str(patch_file) == "-" else patch_file.name
        return _inputs(repository, tip, tip, [_read(name, patch_file, repository, tip)])
    tip = repository.base(base)
    fork = repository.merge_base(tip, head or "HEAD")
    candidate = repository.snapshot(head) if head else repository.working_tree(own)
    changes = fork.tree.changes_to(candidate)
    if not head:
        changes = {path: new for path, new in changes.items() if repository.path / path not in own}
    if not changes:
        raise UsageError(
            "empty-patch",
            f"{head or 'The working tree'} changes nothing in {repository.path} since {tip.name}.",
            "Name the candidate with --head or --patch, or an earlier --base.",
        )
    patch = patch_from_changes(head or "working tree", changes, fork.tree)
    return _inputs(repository, fork, tip, [patch])


def folder_of_candidates(
    repo: Path, base: str | None, folder: Path, operator_files: Collection[Path] = ()
) -> Inputs:
    """A file that cannot be read as a patch costs its own candidate only."""
    repository = Repository.open(repo)
    files = _patch_files(folder)
    tip = repository.base_for_patch_files(
        base, {path.resolve() for path in (*files, *operator_files)}
    )
    inputs = _inputs(repository, tip, tip, [])
    for path in files:
        try:
            inputs.patches.append(_read(path.name, path, repository, tip))
        except UsageError as error:
            if error.slug != "not-a-patch" or path.suffix.lower() in PATCH_SUFFIXES:
                inputs.refused[path.name] = error
    if not inputs.patches and not inputs.refused:
        raise _no_patches(f"{folder} holds no patch files")
    return inputs


def base_alone(repo: Path, base: str | None) -> Inputs:
    """With one candidate that changes nothing, for work on the baseline."""
    repository = Repository.open(repo)
    tip = repository.base_for_patch_files(base, set())
    return _inputs(repository, tip, tip, [Patch("the base")])


def _patch_files(folder: Path) -> list[Path]:
    try:
        files = sorted(path for path in folder.iterdir() if path.is_file())
    except OSError as error:
        raise _no_patches(f"{folder} cannot be read as a folder ({error.strerror})") from None
    suffixes = (*PATCH_SUFFIXES, *TEXT_SUFFIXES)
    return [path for path in files if path.suffix.lower() in suffixes and path.name[0] != "."]


def _no_patches(cause: str) -> UsageError:
    return UsageError(
        "no-patches", f"{cause}.", "Name a folder with one .diff or .patch file per candidate."
    )


def _read(name: str, path: Path, repository: Repository, base: Base) -> Patch:
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(MAX_PATCH_BYTES + 1)
        else:
            with path.open("rb") as file:
                data = file.read(MAX_PATCH_BYTES + 1)
    except OSError as error:
        raise UsageError(
            "unreadable-file",
            f"{path} cannot be read ({error.strerror}).",
            "Name a patch file, or `-` for standard input. For a folder, use `patchgate batch`.",
        ) from None
    return read_patch(name, data, base.tree, repository.prefix or "")


def _inputs(repository: Repository, base: Base, tip: Base, patches: list[Patch]) -> Inputs:
    tag = repository.nearest_tag(base)
    return Inputs(repository.path, tip.name, base.commit, base.tree, tip.tree, patches, tag=tag)

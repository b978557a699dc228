"""Merges a revision or a working tree into the base with git, and leaves the repository alone."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from patchgate.core.errors import CannotJudge
from patchgate.core.git import Git, split_records
from patchgate.core.patch.limits import SizeBudget
from patchgate.core.patch.scratch import Scratch, scratch_repository
from patchgate.core.patch.tree import Changes, Tree
from patchgate.core.repository.objects import Objects

IDENTITY = ("-c", "user.name=patchgate", "-c", "user.email=patchgate@localhost")


@dataclass(frozen=True)
class Conflict:
    paths: Sequence[str]
    """From the repository's root. Git names none for some conflicts between renamed folders."""


def merge_commit(objects: Objects, tip: str, head: str) -> Tree | Conflict:
    with _borrow_objects(objects.git, tip, [head]) as scratch:
        return _merge(scratch, objects, tip, head)


def merge_working_tree(
    objects: Objects, prefix: str, tip: str, parents: Sequence[str], committed: Tree, working: Tree
) -> Tree | Conflict:
    """Merge the commit that the working tree would become. `committed` is its first parent."""
    edits = committed.changes_to(working)
    submodules = {f"{path}/" for path in objects.list_submodules(parents[0])}
    inner_edits = {path for path in edits if path.startswith(tuple(submodules))}
    own_edits = {prefix + path: file for path, file in edits.items() if path not in inner_edits}
    with _borrow_objects(objects.git, tip, parents) as scratch:
        merged = _merge(scratch, objects, tip, _commit_edits(scratch, parents, own_edits))
    if isinstance(merged, Conflict):
        return merged
    edited = [folder for folder in submodules if any(p.startswith(folder) for p in inner_edits)]
    # As for git, a submodule is one thing, which only one side may change.
    if clashing := _list_clashing_submodules(edited, merged, committed, working):
        return Conflict([prefix + folder.rstrip("/") for folder in clashing])
    return merged.with_changes({path: edits[path] for path in inner_edits})


def _list_clashing_submodules(
    submodules: Collection[str], merged: Tree, committed: Tree, working: Tree
) -> list[str]:
    differences = [merged.changes_to(committed), merged.changes_to(working)]
    return [
        folder
        for folder in sorted(submodules)
        if all(any(path.startswith(folder) for path in paths) for paths in differences)
    ]


@contextmanager
def _borrow_objects(git: Git, tip: str, heads: Sequence[str]) -> Iterator[Scratch]:
    """Yield a scratch repository that reads the user's objects and keeps its new ones apart."""
    _fetch_promised_files(git, tip, heads)
    with scratch_repository(git.ask("rev-parse", "--show-object-format") or "sha1") as scratch:
        objects, shallow = (
            git.folder / str(git.ask("rev-parse", "--git-path", name))
            for name in ("objects", "shallow")
        )
        (scratch.git_folder / "objects/info/alternates").write_bytes(bytes(objects.resolve()))
        if shallow.exists():
            shutil.copyfile(shallow, scratch.git_folder / "shallow")
        yield scratch


def _fetch_promised_files(git: Git, tip: str, heads: Sequence[str]) -> None:
    """A partial clone fetches a file when it is first read, which only that clone can do."""
    if git.ask("config", "--get-regexp", r"^remote\..*\.promisor$") is None:
        return
    for fork in (git.ask("merge-base", "--all", tip, *heads) or "").split():
        for side in (tip, *heads):
            git.run("diff-tree", "-r", "--shortstat", fork, side)


def _commit_edits(scratch: Scratch, parents: Sequence[str], edits: Changes) -> str:
    scratch.git.run("read-tree", parents[0])
    scratch.stage(edits)
    tree = scratch.git.run("write-tree", "--missing-ok").decode().strip()
    options = [word for parent in parents for word in ("-p", parent)]
    commit = scratch.git.run(*IDENTITY, "commit-tree", *options, "-m", "Working tree", tree)
    return commit.decode().strip()


def _merge(scratch: Scratch, objects: Objects, tip: str, head: str) -> Tree | Conflict:
    # The base's attributes may choose one of git's built-in ways to merge, such as `merge=union`.
    scratch.git.run("read-tree", tip)
    scratch.write_attribute_files()
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    done = scratch.git.attempt(("merge-tree", *options, tip, head))
    if done.returncode not in (0, 1) or not done.stdout:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise CannotJudge(
            "merge-failed",
            f"git cannot merge the candidate into the base: {said}",
            "Check that git is 2.38 or later, or rebase the candidate onto the base.",
        )
    tree, *conflicts = split_records(done.stdout)
    if done.returncode == 1:
        return Conflict(conflicts)
    new_objects = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(scratch.git_folder / "objects")}
    reader = replace(objects, git=Git(objects.git.folder, new_objects))
    return Tree(reader.commit(tree, SizeBudget()))

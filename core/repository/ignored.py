"""Asks git which files it ignores, by every rule that it knows."""

from collections.abc import Collection
from pathlib import Path

from patchgate.core.git import Git, join_records, split_records
from patchgate.core.patch.diff.paths import parents
from patchgate.core.patch.scratch import scratch_repository


def find_ignored(folder: Path, paths: Collection[str], is_plain_directory: bool) -> set[str]:
    """Return those of these new files that git would leave out. They need not exist."""
    if not is_plain_directory:
        return _check_ignore(Git(folder), paths)
    # Git needs a repository to answer. The user's configuration applies, for its ignore file.
    with scratch_repository() as scratch:
        variables = {"GIT_DIR": str(scratch.git_folder), "GIT_WORK_TREE": str(folder)}
        return _check_ignore(Git(folder, variables), paths)


def _check_ignore(git: Git, paths: Collection[str]) -> set[str]:
    # Git refuses a path beyond a link, and reads a leading colon as the start of a pattern.
    folders = {folder for path in paths for folder in parents(path)}
    links = {folder for folder in folders if (git.folder / folder).is_symlink()}
    question = join_records(f"./{path}" for path in paths if links.isdisjoint(parents(path)))
    done = git.attempt(("check-ignore", "--no-index", "-z", "--stdin"), question)
    if done.returncode not in (0, 1):
        raise git.unreadable(" ".join(done.stderr.decode(errors="replace").split()))
    return {path.removeprefix("./") for path in split_records(done.stdout)}

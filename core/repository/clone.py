"""A repository that is named by its URL, here for one run."""

import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from patchgate.core.errors import Outage, UsageError
from patchgate.core.git import Git
from patchgate.core.redaction import strip_credentials

URL = re.compile(r"[a-z][a-z0-9+]*://|[^/]+@[^/]+:")

log = logging.getLogger(__name__)


def is_url(repo: str) -> bool:
    return bool(URL.match(repo))


@contextmanager
def clone_temporarily(url: str, base: str | None, folder: Path) -> Iterator[Path]:
    """Clone for the length of the context: every branch, submodules and Git LFS content."""
    # A run that was wrongly taken for dead may still be using the folder.
    with FileLock(f"{folder}.lock"):
        yield from _clone_then_remove(url, base, folder)


def _clone_then_remove(url: str, base: str | None, folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        # LFS content is fetched afterwards, so that one lost file does not fail the clone.
        git = Git(folder, {"GIT_LFS_SKIP_SMUDGE": "1"})
        try:
            git.run("clone", "--quiet", "--", url, ".")
        except UsageError as error:
            raise Outage(
                "clone-failed",
                f"{url} cannot be cloned: {error.cause.partition(': ')[2]}",
                "Check that `git clone` of it works on the worker, without asking for a password.",
            ) from None
        if base and not base.startswith("-"):
            git.ask("checkout", "--quiet", base, "--")  # An unknown base gets its own error later.
        _fetch_submodules(git)
        _fetch_lfs_content(git)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _fetch_submodules(git: Git) -> None:
    """Fetch from the addresses that the base names, never from one that only a candidate names."""
    if not (git.folder / ".gitmodules").exists():
        return
    _fetch(git, "submodules", "submodule", "update", "--quiet", "--init", "--recursive")
    listing = git.ask("submodule", "--quiet", "foreach", "--recursive", 'echo "$displaypath"')
    for path in (listing or "").splitlines():
        _fetch_lfs_content(Git(git.folder / path, git.variables))


def _fetch_lfs_content(git: Git) -> None:
    """Fetch for the commit that is checked out, and for each branch that could merge into it."""
    unmerged = ("for-each-ref", "--no-merged=HEAD", "--format=%(objectname)", "refs/remotes/")
    commits = ["HEAD", *dict.fromkeys((git.ask(*unmerged) or "").split())]
    if git.ask("grep", "--quiet", "filter=lfs", *commits, "--", "*.gitattributes") is not None:
        _fetch(git, "Git LFS content", "lfs", "fetch", "origin", *commits)


def _fetch(git: Git, what: str, *command: str) -> None:
    """A failure does not end the run. A candidate that needs what is missing is inconclusive."""
    done = git.attempt(command)
    if done.returncode != 0:
        said = strip_credentials(" ".join(done.stderr.decode(errors="replace").split()))
        log.warning("The clone lacks %s: %s", what, said)

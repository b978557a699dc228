"""A repository that is named by its URL, here for one run."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ..errors import Outage, UsageError
from .git import Git

URL = re.compile(r"[a-z][a-z0-9+]*://|[^/]+@[^/]+:")


def is_url(repo: str) -> bool:
    return bool(URL.match(repo))


@contextmanager
def cloned(url: str, base: str | None, folder: Path) -> Iterator[Path]:
    """With every branch, and the base checked out."""
    # A run that was wrongly taken for dead may still be using the folder.
    with FileLock(f"{folder}.lock"):
        yield from _cloned(url, base, folder)


def _cloned(url: str, base: str | None, folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        git = Git(folder)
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
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)

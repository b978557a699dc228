"""The names that git allows for a branch, and those that a revision may stand for."""

import re

FORBIDDEN = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|^[-/]|[/.]$|\.lock(/|$)")


def is_branch_name(name: str) -> bool:
    return name not in ("", "HEAD") and not FORBIDDEN.search(name)


def guess_branches(revision: str) -> list[str]:
    """Return what a local revision may be called on the forge, the likeliest name first.

    `upstream/main` is either a branch of that name, or `main` as fetched from a remote.
    """
    name = revision.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    without_remote = name.partition("/")[2]
    names = [without_remote] if name.startswith("origin/") else [name, without_remote]
    return [name for name in names if is_branch_name(name)]

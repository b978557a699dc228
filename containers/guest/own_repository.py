"""Makes the tree a git repository, for tests and agents that ask git about their own project.

It has one commit and no remote. Nothing of the user's own `.git` reaches a sandbox.
"""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import files, processes
from .files import Content
from .mirror import FIRST_MTIME

MAX_TREE_BYTES = 256 << 20
"""The repository is a second copy of the tree, on the sandbox's disk and in its memory."""
SECONDS_PER_COMMAND = 100
# A file that is written again keeps its size and its time, but gets another inode.
CONFIGURATION = b"[core]\n\tcheckStat = minimal\n\ttrustctime = false\n[gc]\n\tauto = 0\n"
VARIABLES = {
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "patchgate"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "patchgate@localhost"),
    **dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{FIRST_MTIME} +0000"),
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    # Otherwise glibc returns the compressor's memory after each file, which doubles git's time.
    "MALLOC_TOP_PAD_": str(8 << 20),
}
# One pack is quicker to check between runs than an object for each file.
OPTIONS = ("-c", "core.bigFileThreshold=1", "-c", "core.compression=1")
OPTIONS += ("-c", "core.logAllRefUpdates=false", "-c", "maintenance.auto=false")


def create(
    tree: Path, size: int, tag: str | None, unread: Sequence[str], search_path: str
) -> Mapping[str, Content]:
    """Commit the tree, and return the files of `.git`. There are none if the sandbox has no git.

    Git is told never to look at the `unread` files again.
    """
    if size > MAX_TREE_BYTES or not shutil.which("git", path=search_path):
        return {}
    variables = {"PATH": search_path, **VARIABLES}

    def git(*words: str, paths: Sequence[str] = ()) -> None:
        with tempfile.TemporaryFile() as stdin:
            stdin.write(b"".join(os.fsencode(path) + b"\0" for path in paths))
            stdin.seek(0)
            command = ["git", *OPTIONS, *words]
            processes.run(
                command, env=variables, cwd=tree, timeout=SECONDS_PER_COMMAND, stdin=stdin
            )

    git("init", "--template=")
    if not (tree / ".git").is_dir():
        return {}
    (tree / ".git/HEAD").write_bytes(b"ref: refs/heads/main\n")
    with open(tree / ".git/config", "ab") as configuration:
        configuration.write(CONFIGURATION)
    git("add", "--all", "--force", "--ignore-errors")
    git("commit", "--allow-empty", "--quiet", "--message", "Check out the project")
    if tag:
        git("tag", "--annotate", "--message", tag, "--", tag)
    if unread:
        git("update-index", "--assume-unchanged", "-z", "--stdin", paths=unread)
    git("repack", "-a", "-d", "-n", "--window=0")
    return {
        f".git/{name}": files.read(tree / ".git" / name) for name, _ in files.walk(tree / ".git")
    }

"""Runs `git apply` in a scratch index that holds only the files that the patch names."""

import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from patchgate.core.git import split_records
from patchgate.core.patch.limits import MAX_APPLY_SECONDS, SizeBudget, patch_too_large_error
from patchgate.core.patch.scratch import Scratch, scratch_repository
from patchgate.core.patch.submodule import move_submodule
from patchgate.core.patch.tree import Changes, File

SHA256_INDEX_LINE = re.compile(rb"^index [0-9a-f]{64}\.\.", re.MULTILINE)
MOVED_HUNK = re.compile(rb"^Hunk #\d+ succeeded at", re.MULTILINE)
# A series starts git once for each commit, so this allows a thousand commits.
STEPS_PER_GIT_RUN = 5_000


class GitRefused(Exception):
    """`git apply` did not accept the patch. The message is git's own."""


@dataclass(frozen=True)
class GitResult:
    changes: Changes
    moved_a_hunk: bool
    """Whether git found some hunk's text at another line than its header states."""


def apply_with_git(
    commits: Sequence[bytes],
    files: Mapping[str, File],
    budget: SizeBudget,
    submodules: Mapping[str, str] | None = None,
) -> GitResult:
    """Apply the diffs in order, and return how they change the files. Raises GitRefused.

    `submodules` gives the commit at which each submodule that the diffs name starts.
    """
    budget.charge(steps=STEPS_PER_GIT_RUN * len(commits))
    submodules = submodules or {}
    whole = b"".join(commits)
    # Git checks a binary patch against its object ids, so it must hash as the patch's author did.
    with scratch_repository("sha256" if SHA256_INDEX_LINE.search(whole) else "sha1") as scratch:
        names = _list_names(scratch, whole)
        # Git holds each copy in memory, however short the header that asks for it.
        copied = (files[old] for old, new in names if old != new and old in files)
        SizeBudget().charge(files=len(names), size=sum(len(file.data) for file in copied))
        before = {path: files[path] for pair in names for path in pair if path in files}
        scratch.stage(before)
        scratch.stage_submodules(submodules)
        logs = [_run_apply(scratch, commit, "--cached", "--verbose").stderr for commit in commits]
        after, submodules_after = scratch.read_index()

    changes: dict[str, File | None] = {}
    for folder in {*submodules, *submodules_after}:
        budget.charge(steps=len(files))
        changes |= move_submodule(files, folder, submodules_after.get(folder))
    changes |= {path: after.get(path) for path in {*before, *after}}
    return GitResult(
        changes={path: file for path, file in sorted(changes.items()) if file != files.get(path)},
        moved_a_hunk=any(MOVED_HUNK.search(log) for log in logs),
    )


def _list_names(scratch: Scratch, diff: bytes) -> list[tuple[str, str]]:
    """Return each section's old and new path as git reads them, which may differ from our way."""

    def list_paths(*options: str) -> list[str]:
        output = _run_apply(scratch, diff, "--numstat", "-z", *options).stdout
        return [record.split("\t", 2)[2] for record in split_records(output)]

    # `--numstat` prints only new paths. With `--reverse` those are the old ones, last first.
    return list(zip(reversed(list_paths("--reverse")), list_paths(), strict=True))


def _run_apply(scratch: Scratch, diff: bytes, *options: str) -> subprocess.CompletedProcess[bytes]:
    arguments = ("apply", "--whitespace=nowarn", *options)
    try:
        done = scratch.git.attempt(arguments, stdin=diff, timeout=MAX_APPLY_SECONDS)
    except subprocess.TimeoutExpired:
        raise patch_too_large_error(
            f"takes git more than {MAX_APPLY_SECONDS} seconds to apply"
        ) from None
    if done.returncode != 0:
        lines = done.stderr.decode("utf-8", "surrogateescape").splitlines()
        errors = [line.partition(": ")[2] for line in lines if line.startswith(("error", "fatal"))]
        raise GitRefused(errors[0] if errors else f"git exited with {done.returncode}")
    return done

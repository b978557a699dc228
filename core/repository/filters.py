"""Reads a working tree around the filters that its repository configures, and never runs one."""

from collections.abc import Collection

from patchgate.core.errors import UsageError
from patchgate.core.git import Git, join_records, split_records
from patchgate.core.patch.diff.paths import make_printable
from patchgate.core.text import format_command


def list_touched(git: Git) -> set[str]:
    """Return the tracked files that git would look at again.

    The others count as the index has them. That keeps out what a filter decrypted on checkout,
    and private edits that `--skip-worktree` hides.
    """
    # Git compares a very recently written file by content, for which it would run its filter.
    without_filters = [
        f"--config-env=filter.{name}.{key}=PATCHGATE_NOTHING"
        for name in _list_filters(git)
        for key in ("clean", "process", "required")
    ]
    listing = ("diff-files", "-z", "--name-only", "--relative", "--ignore-submodules=all")
    output = Git(git.folder, {"PATCHGATE_NOTHING": ""}).run(*without_filters, *listing)
    return set(split_records(output))


def refuse_filtered_edits(git: Git, edited: Collection[str]) -> None:
    """A filter may encrypt or strip a file, so its bytes on disk must not reach a report."""
    filters = _list_filters(git) - {"lfs"}
    if not (filters and edited):
        return
    fields = git.records("check-attr", "--stdin", "filter", stdin=join_records(edited))
    for path, name in zip(fields[::3], fields[2::3], strict=True):
        if name in filters:
            raise UsageError(
                "filtered-file",
                make_printable(
                    f"git would pass {path} through the filter {name} before storing it."
                ),
                "patchgate runs no filter. "
                f"Run `{format_command('git', 'add', path)}`, then try again.",
            )


def _list_filters(git: Git) -> set[str]:
    settings = git.ask("config", "--name-only", "--get-regexp", r"^filter\..+\.(clean|process)$")
    return {key.partition(".")[2].rpartition(".")[0] for key in (settings or "").splitlines()}

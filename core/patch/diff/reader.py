"""Turns the bytes of a patch file into a Patch.

Git does the applying. A sound patch is given to it as it was written, and a damaged one after it
has been repaired. Git accepts some damaged patches in silence, for example by dropping the lines
beyond a hunk's count, so its acceptance alone does not show that a patch is sound.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff.changes import patch_from_changes
from patchgate.core.patch.diff.envelope import decode_mail, split_commits, split_lines, unwrap
from patchgate.core.patch.diff.git_apply import GitRefused, GitResult, apply_with_git
from patchgate.core.patch.diff.names import move_into_subfolder, resolve_names
from patchgate.core.patch.diff.parser import Parser
from patchgate.core.patch.diff.paths import describe_way_out, make_printable
from patchgate.core.patch.diff.repair import repair_and_apply
from patchgate.core.patch.diff.sections import Reading, Repairs, Section
from patchgate.core.patch.diff.sizes import check_unpacked_size, require_measured
from patchgate.core.patch.limits import SizeBudget
from patchgate.core.patch.model import Patch
from patchgate.core.patch.submodule import GITLINK
from patchgate.core.patch.tree import Changes, Tree

GIT_WOULD_DIFFER = (
    "plain `git apply` would make another change from this file than the one that was judged: "
    "merge it with `patchgate land` or `patchgate show RUN --patch`"
)


def read_patch(
    name: str, data: bytes, base: Tree, subfolder: str = "", *, always_repair: bool = False
) -> Patch:
    """Apply a patch file to the base. A diff that does not fit gives a Patch with defects.

    `subfolder`, such as `lib/`, is where the base lies in its repository. `always_repair` is for
    text that nobody will give to `git apply`, such as a model's reply.

    Raises UsageError when there is nothing to judge, or too much.
    """
    name = make_printable(name)
    repairs = Repairs()
    lines = unwrap(data, repairs)
    sections = _parse(name, lines, repairs)
    resolve_names(sections, base, repairs)
    starts_at_root = move_into_subfolder(sections, base, subfolder)
    check_unpacked_size(sections, base)

    by_git = None
    if not always_repair and not any(describe_way_out(path) for path in _list_paths(sections)):
        by_git = _apply_as_written(data, lines, sections, base, subfolder if starts_at_root else "")
    if by_git and not _looks_damaged(sections, repairs, by_git):
        return _make_patch(name, by_git.changes, base, [])

    changes, defects = repair_and_apply(sections, base, repairs)
    descriptions = [make_printable(repair) for repair in repairs.describe()]
    if defects:
        return Patch(name, defects=defects, repairs=tuple(descriptions))
    if by_git and changes != by_git.changes:
        descriptions.append(GIT_WOULD_DIFFER)
    return _make_patch(name, changes, base, descriptions)


def list_quoted_files(data: bytes, paths: Collection[str]) -> set[str]:
    """Return those of the paths whose old text the patch quotes, as context or as removed lines."""
    sections = _parse("The patch", unwrap(data, Repairs()), Repairs())
    resolve_names(sections, paths, Repairs())
    return {
        section.old
        for section in sections
        for hunk in section.hunks
        if section.old and section.old in paths
        if all(map(_quotes_old_text, hunk.readings))
    }


def _quotes_old_text(reading: Reading) -> bool:
    return any(line.sign != "+" and line.text.strip() for line in reading.lines)


def _parse(name: str, lines: list[bytes], repairs: Repairs) -> list[Section]:
    if not any(line.strip() for line in lines):
        raise _empty_patch_error(f"{name} is empty.")
    sections = Parser(lines, repairs).read_sections()
    if not _list_paths(sections):
        raise UsageError(
            "not-a-patch",
            f"{name} holds no unified diff: it has no `diff --git` or `---` and `+++` lines.",
            "Make the patch with `git diff`, `git format-patch` or `diff -u`.",
        )
    last = sections[-1]
    if last.hunks and last.hunks[-1].may_be_cut_off and not lines[-1].endswith(b"\n"):
        last.fault = f"has a patch that is cut off in hunk {len(last.hunks)}"
    return sections


def _apply_as_written(
    data: bytes, unwrapped: list[bytes], sections: list[Section], base: Tree, prefix: str
) -> GitResult | None:
    """Return what git makes of the patch with no repairs, or None if git refuses it.

    A mail is taken as `git am` takes it: decoded, and one commit at a time. `prefix` is what the
    patch's paths have in front of the base's.
    """
    data = decode_mail(data)
    as_git_sees_it = sections
    if (lines := split_lines(data)) != unwrapped:
        # Git will see other text than the text that we measured, so measure that too.
        as_git_sees_it = Parser(lines, Repairs()).read_sections()
        resolve_names(as_git_sees_it, base, Repairs())
        move_into_subfolder(as_git_sees_it, base, prefix)
        check_unpacked_size(as_git_sees_it, base)
    require_measured(data, as_git_sees_it)
    files = {prefix + path: file for path, file in base.items()}
    submodules = {prefix + path: commit for path, commit in _find_submodules(sections).items()}
    with suppress(GitRefused):
        result = apply_with_git(split_commits(data), files, SizeBudget(), submodules)
        # A path outside the project gets `../` in front, so that the path check refuses it.
        changes = {
            path.removeprefix(prefix) if path.startswith(prefix) else f"../{path}": file
            for path, file in result.changes.items()
        }
        return replace(result, changes=changes)
    return None


def _find_submodules(sections: list[Section]) -> dict[str, str]:
    """Return the commit that each submodule starts at. A tree does not record it."""
    commits: dict[str, str | None] = {}
    for section in sections:
        if section.mode == GITLINK and section.old:
            commits.setdefault(section.old, section.find_submodule_commit("-"))
    return {
        path: commit
        for path, commit in commits.items()
        if commit and re.fullmatch("[0-9a-f]{40}", commit)
    }


def _looks_damaged(sections: list[Section], repairs: Repairs, by_git: GitResult) -> bool:
    """Whether git may have read the patch otherwise than its author meant it."""
    hunks = (hunk for section in sections for hunk in section.hunks)
    return (
        by_git.moved_a_hunk
        or bool(repairs.describe())
        or any(hunk.readings[0].repairs for hunk in hunks)
        or not _list_paths(sections).issuperset(by_git.changes)
    )


def _list_paths(sections: list[Section]) -> set[str]:
    return {path for section in sections for path in (section.old, section.new) if path}


def _make_patch(name: str, changes: Changes, base: Tree, repairs: list[str]) -> Patch:
    if not changes:
        raise _empty_patch_error(f"{name} leaves every file as it was.")
    return patch_from_changes(name, changes, base, repairs)


def _empty_patch_error(cause: str) -> UsageError:
    return UsageError(
        "empty-patch",
        cause,
        "Check how it was made: `git diff` leaves out staged changes and untracked files.",
    )

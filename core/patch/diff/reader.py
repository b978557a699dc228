"""From a patch file's bytes to a Patch."""

from collections.abc import Collection

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff.apply import Application
from patchgate.core.patch.diff.changes import patch_from_changes
from patchgate.core.patch.diff.envelope import unwrap
from patchgate.core.patch.diff.names import move_into_subfolder, resolve_names
from patchgate.core.patch.diff.parser import Parser
from patchgate.core.patch.diff.paths import printable
from patchgate.core.patch.diff.sections import Reading, Repairs, Section
from patchgate.core.patch.model import Defect, Patch
from patchgate.core.patch.tree import Tree


def read_patch(name: str, data: bytes, base: Tree, subfolder: str = "") -> Patch:
    """`subfolder`, such as `lib/`, is where the base lies in its repository.

    Raises UsageError when there is nothing to judge or too much. A diff that does not fit the
    base is a Patch with defects.
    """
    name = printable(name)
    repairs = Repairs()
    sections = _sections(name, data, repairs)
    resolve_names(sections, base, repairs)
    if subfolder:
        move_into_subfolder(sections, base, subfolder)
    application = Application(base, repairs)
    defects: dict[str, Defect] = {}
    for section in sections:
        # After a file's first misfit, its later sections would only fail in its wake.
        if section.old not in defects and (defect := application.apply(section)):
            defects.setdefault(defect.path, defect)
    sentences = tuple(map(printable, repairs.sentences()))
    if defects:
        return Patch(name, defects=tuple(defects.values()), repairs=sentences)
    changes = base.changes_to(Tree(application.files))
    if not changes:
        raise _empty(f"{name} leaves every file as it was.")
    return patch_from_changes(name, changes, base, sentences)


def list_quoted_files(data: bytes, paths: Collection[str]) -> set[str]:
    """Return those of the paths whose old text the patch quotes, as context or as removed lines."""
    sections = _sections("The patch", data, Repairs())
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


def _sections(name: str, data: bytes, repairs: Repairs) -> list[Section]:
    lines = unwrap(data, repairs)
    if not any(line.strip() for line in lines):
        raise _empty(f"{name} is empty.")
    sections = Parser(lines, repairs).sections()
    if not any(section.old or section.new for section in sections):
        raise UsageError(
            "not-a-patch",
            f"{name} holds no unified diff: it has no `diff --git` or `---` and `+++` lines.",
            "Make the patch with `git diff`, `git format-patch` or `diff -u`.",
        )
    last = sections[-1]
    if last.hunks and last.hunks[-1].may_be_cut_off and not lines[-1].endswith(b"\n"):
        last.fault = f"has a patch that is cut off in hunk {len(last.hunks)}"
    return sections


def _empty(cause: str) -> UsageError:
    return UsageError(
        "empty-patch",
        cause,
        "Check how it was made: `git diff` leaves out staged changes and untracked files.",
    )

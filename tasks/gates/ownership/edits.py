"""Finds the edits that change a CI job, a hook or a command of the settings."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from patchgate.core.digest import digest_of
from patchgate.core.patch.surroundings import Surroundings
from patchgate.core.patch.tree import Changes, File, Tree
from patchgate.core.project.ci.definitions import ProtectedContent, find_protected_content
from patchgate.core.project.ci.parts import FilePart, RepositoryFiles
from patchgate.core.settings.schema import Settings
from patchgate.core.text import clip

COMPILED_FILE = re.compile(r"[^\s=]*?([\w-]+)\.(c|cc|cpp|cxx|f90|go|rs|java|o|(h|hh|hpp))\b")
VERSION_ASSIGNMENT = re.compile(
    r"""^((?:export +)?\w*version\w* *[:?]*=) *(["']?)v?\d[\w.+-]*\2$""",
    re.IGNORECASE | re.MULTILINE,
)


class ProtectedEdit(NamedTuple):
    """An edit that a person has to accept."""

    path: str
    """The path from the project's root. It starts with `../` for a file around the project."""
    change: str
    reason: str
    digest: str
    """A hash of what is protected in the file, before and after the edit."""


def describe_change(path: str, base: Mapping[str, File], after: Mapping[str, File]) -> str:
    if path not in base:
        return "added"
    return "edited" if path in after else "deleted"


def hash_edit(path: str, base: Mapping[str, File], after: Mapping[str, File]) -> str:
    return digest_of(
        [file and (file.mode, file.digest) for file in (base.get(path), after.get(path))]
    )


def find_edited_definitions(
    base: Tree, changes: Changes, settings: Settings, around: Surroundings
) -> Iterator[ProtectedEdit]:
    """Both sides are followed, since a new file can take the place of one that a job calls."""
    prefix = around.prefix
    outside = {path: file.as_file() for path, file in around.files.items()}
    old = Tree(outside | {prefix + path: file for path, file in base.items()})
    changed = {path: file and file.as_file() for path, file in around.changes.items()}
    changed |= {prefix + path: file for path, file in changes.items()}
    new = old.with_changes(changed)
    before, after = (
        find_protected_content(RepositoryFiles(tree, prefix), settings) for tree in (old, new)
    )
    # A build file lists sources, so it has to follow when one is added or removed.
    added_or_removed = {
        posixpath.splitext(posixpath.basename(path))[0]
        for path in changed
        if path not in old or (path not in new and "test" not in path)
    }
    for path in changed:
        was, now = before.get(path, ProtectedContent()), after.get(path, ProtectedContent())
        shown = posixpath.relpath(f"/{path}", f"/{prefix}")
        change = describe_change(path, old, new)
        if reason := was.reason or now.reason:
            yield ProtectedEdit(shown, change, reason, hash_edit(path, old, new))
        elif parts := _find_changed_parts(was, now, added_or_removed):
            reason = f"{was.caller or now.caller} depends on its {clip(', '.join(parts), 160)}"
            yield ProtectedEdit(shown, change, reason, digest_of(parts))


def _find_changed_parts(
    was: ProtectedContent, now: ProtectedContent, sources: set[str]
) -> dict[str, list[list[str]]]:
    """Return the old and the new content of each part that changed, by its name."""
    changed = {}
    for name in sorted({*was.parts, *now.parts}):
        old, new = was.parts.get(name, []), now.parts.get(name, [])
        if not old and all(part.may_be_added for part in new):
            continue
        contents = [_normalize(parts, sources) for parts in (old, new)]
        is_about_a_new_source = _drop_sources(name, sources) != name
        if contents[0] != contents[1] and not is_about_a_new_source:
            changed[name] = contents
    return changed


def _normalize(parts: list[FilePart], sources: set[str]) -> list[str]:
    # A release raises the version number, which changes no command.
    contents = (VERSION_ASSIGNMENT.sub(r"\1", part.content) for part in parts)
    lines = (_drop_sources(content, sources).split("\n") for content in contents)
    return ["\n".join(re.sub(r"(?<=\S) +", " ", line).rstrip() for line in each) for each in lines]


def _drop_sources(text: str, stems: set[str]) -> str:
    """Remove the names of the source files with these stems, and of all headers.

    Which headers an object file depends on says nothing about the command.
    """

    def keep_or_drop(word: re.Match[str]) -> str:
        source = COMPILED_FILE.fullmatch(word[0]) if len(word[0]) < 200 else None
        return "" if source and (source[1] in stems or source[3]) else word[0]

    return re.sub(r"[^\s=:`]+", keep_or_drop, text)

"""Finds the edits to patchgate's own files, and to those that the settings protect."""

import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from patchgate.core.digest import digest_of
from patchgate.core.errors import UsageError
from patchgate.core.patch.diff.paths import parents
from patchgate.core.patch.tree import Changes, Tree
from patchgate.core.project.oracles import OWN_FOLDER, link_target
from patchgate.core.settings.loading import PYPROJECT, find_misplaced_settings
from patchgate.core.settings.patterns import clean_pattern
from patchgate.core.settings.schema import Settings
from patchgate.core.user_files.decoding import decode
from patchgate.tasks.gates.ownership.edits import ProtectedEdit, describe_change, hash_edit

SYSTEM_FOLDERS = {
    *("home", "Users", "root", "tmp", "var", "opt", "srv", "mnt", "usr", "private", "Volumes"),
    *("app", "builds", "code", "work", "workspace", "workspaces", "c"),
}


def find_protected_edits(
    base: Tree, changes: Changes, settings: Settings, prefix: str
) -> Iterator[ProtectedEdit]:
    after = base.with_changes(changes)
    protection = Protection(settings, base, after, prefix)
    for path in changes:
        change = describe_change(path, base, after)
        if reason := protection.find_reason(path):
            yield ProtectedEdit(path, change, reason, hash_edit(path, base, after))
        elif path.rpartition("/")[2] == PYPROJECT:
            # Settings on the base that can no longer be read have changed.
            was, now = (
                file and file.settings
                for file in (_split_pyproject(base, path), _split_pyproject(after, path))
            )
            if was != now:
                digest = digest_of(repr(was), repr(now))
                yield ProtectedEdit(path, change, "its [tool.patchgate] table changes", digest)


def read_patterns(settings: Settings, base: Tree, prefix: str) -> list[str]:
    """Return `ownership.protect` as lines of `.gitignore` syntax, from the project's root."""
    top_names = {path.partition("/")[0] for path in base}
    lines = []
    for typed in settings.ownership.protect:
        try:
            lines += [
                _make_relative_to_project(line, top_names, prefix) for line in clean_pattern(typed)
            ]
        except ValueError as error:
            cause = f"{typed!r} in `ownership.protect` can match nothing."
            raise UsageError("bad-settings", cause, f"{error}.") from None
    return lines


def _make_relative_to_project(line: str, top_names: set[str], prefix: str) -> str:
    """Only the project's files can tell an absolute path from one that starts at its root."""
    negation, pattern = ("!", line[1:]) if line.startswith("!") else ("", line)
    path = pattern.removeprefix("/")
    first, _, rest = path.partition("/")
    if first in top_names:
        return line
    if prefix and path.startswith(prefix):  # It was written from the repository's root.
        return f"{negation}/{path.removeprefix(prefix) or '**'}"
    if pattern.startswith("/") and first in SYSTEM_FOLDERS and rest:
        raise ValueError(
            "It looks like an absolute path. Write it from the project's root, such as "
            "`migrations/`. If the project is yet to get that folder, leave out the first slash"
        )
    return line


class Protection:
    """Knows which files are protected whole."""

    def __init__(self, settings: Settings, base: Tree, after: Tree, prefix: str) -> None:
        patterns = read_patterns(settings, base, prefix)
        self._named = {path.lower() for _, path in settings.files}
        if settings.command.run:
            self._named.add(settings.command.corpus.lower())
        if settings.environment.dockerfile:
            self._named.add(settings.environment.dockerfile.lower())
        # On macOS and Windows, `Migrations/` is the same folder as `migrations/`.
        self._patterns = GitIgnoreSpec.from_lines(pattern.lower() for pattern in patterns)
        places = [*(pattern.strip("/") for pattern in patterns), *self._named]
        self._above = {folder.lower() for place in places for folder in parents(place)}
        self._after = after
        self._misplaced = find_misplaced_settings(after)
        self._linked = {
            link_target(path, base): path
            for path, file in base.items()
            if file.mode == "link" and self._find_reason_by_name(path)
        }

    def find_reason(self, path: str) -> str | None:
        """Return why the file is protected, or None if it is not."""
        if reason := self._find_reason_by_name(path):
            return reason
        if path in self._misplaced:
            return "it holds settings where patchgate does not read them"
        link = next((self._linked[p] for p in (path, *parents(path)) if p in self._linked), None)
        if link:
            return f"the protected {link} links to it"
        is_link = path in self._after and self._after[path].mode == "link"
        if is_link and path.lower() in self._above:
            return "it is a link in place of a folder that holds protected paths"
        return None

    def _find_reason_by_name(self, path: str) -> str | None:
        lower = path.lower()
        if OWN_FOLDER in lower.split("/") or self._named.intersection((lower, *parents(lower))):
            return "it holds patchgate's settings, oracles or decisions"
        if self._patterns.match_file(lower):
            return "the settings protect it"
        return None


def changes_only_settings(base: Tree, after: Tree) -> bool:
    """Whether pyproject.toml is as it was, but for `[tool.patchgate]`."""
    before, now = _split_pyproject(base, PYPROJECT), _split_pyproject(after, PYPROJECT)
    return (before and before.rest) == (now and now.rest)


class _Pyproject(NamedTuple):
    settings: Any
    """The `[tool.patchgate]` table, or None."""
    rest: dict[str, Any]


def _split_pyproject(tree: Tree, path: str) -> _Pyproject | None:
    """Return None if the file cannot be read. A missing file counts as an empty one."""
    try:
        document = tomllib.loads(decode(tree[path].data)) if path in tree else {}
    except (ValueError, RecursionError):
        return None
    tool = document.setdefault("tool", {})
    settings = tool.pop("patchgate", None) if isinstance(tool, dict) else None
    return _Pyproject(settings, rest=document)

"""Which paths a patch may not edit along with code."""

import posixpath
import tomllib
from collections.abc import Sequence
from typing import Any

from pathspec import GitIgnoreSpec

from ....core.diff.paths import parents
from ....core.handwritten import decode
from ....core.settings_file import PYPROJECT
from ....core.tree import Tree

OWN_FOLDER = ".patchgate"


class Protection:
    def __init__(self, patterns: Sequence[str], base: Tree, after: Tree) -> None:
        # On macOS and Windows, `.GitHub/` is the same folder as `.github/`.
        self._patterns = GitIgnoreSpec.from_lines(p.lower().removeprefix("./") for p in patterns)
        self._above = {folder for pattern in patterns for folder in parents(pattern.strip("/"))}
        self._base = base
        self._after = after
        self._linked = {
            _target(path, base): path
            for path, file in base.items()
            if file.mode == "link" and self._by_name(path)
        }

    def reason(self, path: str) -> str | None:
        if path.rpartition("/")[2] == PYPROJECT and self._changes_settings(path):
            return "its [tool.patchgate] table changes"
        if reason := self._by_name(path):
            return reason
        link = next((self._linked[p] for p in (path, *parents(path)) if p in self._linked), None)
        if link:
            return f"the protected {link} links to it"
        if path in self._above and path in self._after and self._after[path].mode == "link":
            return "it is a link in place of a folder that holds protected paths"
        return None

    def _by_name(self, path: str) -> str | None:
        if OWN_FOLDER in path.lower().split("/"):
            return "it holds patchgate's settings, oracles or decisions"
        if self._patterns.match_file(path.lower()):
            return "the settings protect it"
        return None

    def _changes_settings(self, path: str) -> bool:
        before, after = _split(self._base, path), _split(self._after, path)
        # Settings on the base that can no longer be read have changed.
        return (before and before[0]) != (after and after[0])


def changes_only_settings(base: Tree, after: Tree) -> bool:
    """Whether pyproject.toml is as it was, but for `[tool.patchgate]`."""
    before, now = _split(base, PYPROJECT), _split(after, PYPROJECT)
    return (before and before[1]) == (now and now[1])


def _split(tree: Tree, path: str) -> tuple[Any, dict[str, Any]] | None:
    """A pyproject.toml's settings and all the rest, or None when it cannot be read."""
    try:
        document = tomllib.loads(decode(tree[path].data)) if path in tree else {}
    except (ValueError, RecursionError):
        return None
    tool = document.setdefault("tool", {})
    return (tool.pop("patchgate", None) if isinstance(tool, dict) else None), document


def _target(link: str, tree: Tree) -> str:
    target = tree[link].data.decode("utf-8", "surrogateescape")
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target))

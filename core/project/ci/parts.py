"""The parts of files that define a command, and the repository in which they are looked up."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from patchgate.core.patch.diff.paths import MAX_LINK_HOPS, parents
from patchgate.core.patch.tree import File
from patchgate.core.user_files.decoding import decode_escaped

WHOLE_FILE = ""
"""The name of a part that stands for its entire file."""
VARIABLE = re.compile(r"\$\{[^}]*\}|\$\w+|\$[@*]|%\w+%")


class FilePart(NamedTuple):
    """A Makefile's target, a table in a pyproject.toml, or the like."""

    path: str
    name: str
    content: str
    """An edit that leaves this text as it is does not change the command."""
    script: str = ""
    """What it runs, as lines for a shell."""
    may_be_added: bool = False
    """Whether adding the part can only make the command stricter."""


class RepositoryFiles:
    """One side's files, by their paths from the repository's root. Nothing here is run."""

    def __init__(self, files: Mapping[str, File], prefix: str) -> None:
        self.by_path = files
        self.prefix = prefix

    @cached_property
    def folders(self) -> set[str]:
        return {".", *(folder for path in self.by_path for folder in parents(path))}

    def text(self, path: str) -> str:
        file = self.by_path.get(self.follow_links(path)[-1])
        return decode_escaped(file.data).replace("\r\n", "\n") if file else ""

    def data(self, path: str) -> Any:
        """The content of a TOML, JSON or YAML file, or None when it cannot be parsed."""
        return _parse_data(self.text(path), posixpath.basename(path))

    def follow_links(self, path: str) -> list[str]:
        """Return the links on the way to a file, and last the path at which it really lies."""
        links = []
        for _ in range(MAX_LINK_HOPS):
            steps = (step for step in (*reversed([*parents(path)]), path) if self.is_link(step))
            if (link := next(steps, None)) is None:
                break
            links.append(link)
            target = decode_escaped(self.by_path[link].data)
            path = join(posixpath.dirname(link), target + path.removeprefix(link))
        return [*links, path]

    def is_link(self, path: str) -> bool:
        return path in self.by_path and self.by_path[path].mode == "link"

    def find(self, word: str, folders: Sequence[str]) -> list[str]:
        """Return the files that a command's word names, from the first folder that has any."""
        for path in _list_possible_paths(word, folders):
            if self.follow_links(path)[-1] in self.by_path:
                return [path]
            if "*" in path and (found := [p for p in self.by_path if _matches(p, path)]):
                return found
        return []

    def find_folder(self, word: str, folders: Sequence[str]) -> str | None:
        paths = _list_possible_paths(word, folders)
        return next((path for path in paths if self.follow_links(path)[-1] in self.folders), None)


def _list_possible_paths(word: str, folders: Sequence[str]) -> Iterator[str]:
    """A variable at the start may hold any of the folders, and one further on any name."""
    first, slash, rest = word.replace("\\", "/").partition("/")
    if VARIABLE.search(first):
        first = "." if slash else ""
    if path := VARIABLE.sub("*", first + slash + rest):
        yield from (join(folder, path.lstrip("/")) for folder in folders)


def join(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def get_folder(path: str) -> str:
    return posixpath.dirname(path) or "."


def _matches(path: str, glob: str) -> bool:
    same_depth = "**" in glob or path.count("/") == glob.count("/")
    return same_depth and (fnmatchcase(path, glob) or fnmatchcase(path, glob.replace("**/", "")))


@lru_cache(maxsize=256)
def _parse_data(text: str, name: str) -> Any:
    """The result is cached, since both sides mostly hold the same text and YAML is slow."""
    try:
        if name.endswith(".toml") or name == "Pipfile":
            return tomllib.loads(text)
        return json.loads(text) if name.endswith(".json") else _parse_yaml(text)
    except (ValueError, RecursionError):
        return None


def _parse_yaml(text: str) -> Any:
    from ruamel.yaml import YAML, YAMLError  # Slow to import, and many projects have no YAML.

    # The base loader takes any tag, such as GitLab's `!reference`, and builds only plain values.
    yaml = YAML(typ="base")
    yaml.allow_duplicate_keys = True
    try:
        documents = list(yaml.load_all(text))
    except (YAMLError, TypeError):
        return None
    return documents[0] if len(documents) == 1 else documents


def get_table(data: Any, *keys: str) -> dict[str, Any]:
    """Return the table under these nested keys, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def find_strings(data: Any) -> Iterator[str]:
    """Yield every string among the values. What YAML's aliases repeat is visited once."""
    ahead, seen = [data], set()
    while ahead:
        value = ahead.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list) and id(value) not in seen:
            seen.add(id(value))
            ahead += reversed(value.values() if isinstance(value, dict) else value)

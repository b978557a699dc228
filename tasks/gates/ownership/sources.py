"""Finds package indexes, and dependencies given as a URL or a path, that a patch adds."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join, normpath

from patchgate.core.patch.tree import Changes, Tree
from patchgate.core.user_files.decoding import NotText, decode
from patchgate.core.user_files.typed_paths import normalize_path
from patchgate.tasks.gates.ownership.formats import (
    read_configuration,
    read_lock,
    read_script,
    read_toml,
)
from patchgate.tasks.gates.ownership.requirements import (
    PackageSource,
    find_included_files,
    read_requirement,
)

LIST_SUFFIXES = (".txt", ".in", ".pip")
REQUIREMENT_FILES = ("*requirements*", "*constraints*", "reqs*")
TOML_FILES = ("pyproject.toml", "uv.toml", "pdm.toml", "hatch.toml", "tox.toml", "Pipfile")
LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock*.toml", "Pipfile.lock")
LINE_FILES = ("setup.cfg", "tox.ini", "pip.conf", "pip.ini", "environment*.y*ml", ".gitmodules")
SCRIPTS = ("setup.py", "noxfile.py")

# Lock files name the address of every download. Those that PyPI serves are not a new source.
PYPI = re.compile(r"https://(pypi\.org|pypi\.python\.org|files\.pythonhosted\.org)(/|$)")


def find_new_sources(
    changes: Changes, base: Tree, after: Tree
) -> Iterator[tuple[str, int | None, str]]:
    """Yield the file, the line and a description of each source that the patch adds.

    A source that the base names anywhere has only moved, and is not new.
    """
    listed_before, listed = _find_requirement_files(base), _find_requirement_files(after)
    touched = {*changes, *(listed - listed_before)}
    paths = [path for path in after if path in touched]
    found = []
    for path in paths:
        try:
            found += [(path, source) for source in _read_sources(path, after, listed)]
        except NotText as error:
            # An installer may read it in another encoding, and find sources that we cannot see.
            yield path, None, f"text that cannot be searched for dependencies ({error})"
    if not found:
        return
    known: set[PackageSource] = set()
    for path in base:
        with suppress(NotText):  # What such a file names counts as new, which is the safe side.
            known.update(_read_sources(path, base, listed_before))
    new = [(p, s) for p, s in dict.fromkeys(found) if s not in known and not PYPI.match(s.location)]
    for path, source in new:
        before, mention, _ = after.escaped_text(path).partition(source.location)
        yield path, before.count("\n") + 1 if mention else None, str(source)


def _find_requirement_files(tree: Tree) -> set[str]:
    """Return the files named as such, and all that they or the configuration include."""
    found = {path for path in tree if _is_requirement_file(path)}
    ahead = [*found, *(path for path in tree if _is_named(path, (*TOML_FILES, *LINE_FILES)))]
    while ahead:
        path = ahead.pop()
        for name in find_included_files(tree.escaped_text(path)):
            included = normpath(join(dirname(path), normalize_path(name)))
            # In a configuration file, `-c` may be any tool's option.
            is_list = path in found or name.endswith(LIST_SUFFIXES)
            if is_list and included in tree and included not in found:
                found.add(included)
                ahead.append(included)
    return found


def _is_requirement_file(path: str) -> bool:
    in_folder = basename(dirname(path)) in ("requirements", "reqs")
    return path.endswith(LIST_SUFFIXES) and (in_folder or _is_named(path, REQUIREMENT_FILES))


def _is_named(path: str, globs: tuple[str, ...]) -> bool:
    return any(fnmatchcase(basename(path), glob) for glob in globs)


def _read_sources(path: str, tree: Tree, requirement_files: set[str]) -> list[PackageSource]:
    data = tree[path].data
    if _is_named(path, LOCK_FILES):
        return list(read_lock(decode(data)))
    if _is_named(path, TOML_FILES):
        return read_toml(decode(data))
    if _is_named(path, SCRIPTS):
        return list(read_script(data))
    if _is_named(path, LINE_FILES):
        return list(read_configuration(decode(data), basename(path)))
    if path in requirement_files:
        lines = decode(data).replace("\\\n", "").splitlines()
        return [source for line in lines for source in read_requirement(line)]
    return []

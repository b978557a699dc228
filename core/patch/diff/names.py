"""Reads the file names in a patch's headers, and works out which paths they mean."""

import re
from collections.abc import Collection

from patchgate.core.patch.diff.paths import describe_way_out, parents
from patchgate.core.patch.diff.sections import Repairs, Section
from patchgate.core.patch.limits import MAX_PATH_BYTES, check_path

# Room for two paths with every byte escaped. What is cut here is past the limit on paths anyway.
MAX_HEADER_LENGTH = 10 * MAX_PATH_BYTES
QUOTED = rb'"(?:[^"\\]|\\.)*+"'
ESCAPES = dict(zip(b"abtnvfr", b"\a\b\t\n\v\f\r", strict=True))
TIMESTAMP = re.compile(rb" \d{4}-\d\d-\d\d \d\d:\d\d[\d:.]*( [-+]\d{4})?$")
# `diff -N` dates a missing file at the epoch, in local time.
EPOCH = re.compile(rb"\s(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? [-+]\d{4}\s*$")
NO_FILE = ("/dev/null", "dev/null", "a/dev/null", "b/dev/null", "nul")
BACKUP_SUFFIXES = (".orig", ".bak", ".old", ".new", "~")


def unquote(written: bytes) -> str:
    def unescape(match: re.Match[bytes]) -> bytes:
        code = match[1]
        return bytes([int(code, 8) if len(code) == 3 else ESCAPES.get(code[0], code[0])])

    written = written[:MAX_HEADER_LENGTH]
    if re.fullmatch(QUOTED, written):
        written = re.sub(rb"\\([0-3][0-7]{2}|.)", unescape, written[1:-1])
    elif b"/" not in written:
        written = written.replace(b"\\", b"/")
    return written.decode("utf-8", "surrogateescape")


def read_header_name(line: bytes) -> str | None:
    """Return the name on a `---` or `+++` line, or None if it says that there is no file."""
    written, tab, _ = line[4:MAX_HEADER_LENGTH].rstrip(b"\r\n").lstrip(b" ").partition(b"\t")
    name = unquote(written if tab else TIMESTAMP.sub(b"", written.rstrip()).rstrip())
    return None if name in NO_FILE else name


def is_dated_at_epoch(line: bytes) -> bool:
    return bool(EPOCH.search(line))


def read_git_names(line: bytes) -> tuple[str, str]:
    """Return the two names on a `diff --git` line.

    Names may hold spaces, so we look for the space that leaves the same path on both sides.
    """
    both = line.removeprefix(b"diff --git ").rstrip(b"\r\n")[:MAX_HEADER_LENGTH]
    middle = len(both) // 2
    # Prefixes may differ in length, as in `old/` and `newer/`.
    for space in sorted(range(max(0, middle - 16), middle + 16), key=lambda at: abs(at - middle)):
        if both[space : space + 1] == b" ":
            old, new = unquote(both[:space]), unquote(both[space + 1 :])
            if old == new or _strip_prefix(old) == _strip_prefix(new):
                return old, new
    old, _, new = both.partition(b" ")
    return unquote(old), unquote(new)


def look_like_a_pair(old: str | None, new: str | None) -> bool:
    return old is None or new is None or _find_common_path(old, new) is not None


def resolve_names(sections: list[Section], files: Collection[str], repairs: Repairs) -> None:
    """Replace the names as written with paths from the project's root.

    A first folder is a prefix if a header's two names differ only in it, as `old/x` and `new/x` do.
    `a/` and `b/` are prefixes too, unless the patch plainly uses none.
    """
    named = [(s.old, s.new) for s in sections if s.action not in ("rename", "copy")]
    pairs = [(old, new) for old, new in named if old and new]
    prefixes = {
        name.partition("/")[0]
        for old, new in pairs
        if old != new and _strip_prefix(old) == _strip_prefix(new)
        for name in (old, new)
        if not describe_way_out(name)
    }
    if prefixes or not any(old == new and old in files for old, new in pairs):
        prefixes |= {"a", "b"}
    for section in sections:
        if section.action not in ("rename", "copy"):
            path = _choose_path(section, prefixes, files)
            if path == section.new and path == section.old:
                repairs.add("read paths that have no a/ and b/ prefixes")
            section.old = section.new = path
        section.old, section.new = _normalise(section.old or ""), _normalise(section.new or "")
        check_path(section.old)
        check_path(section.new)


def _choose_path(section: Section, prefixes: set[str], files: Collection[str]) -> str:
    old, new = section.old, section.new
    if old and new and old != new:
        same = _find_common_path(old, new)
        if same is None:
            section.fault = f"is also called {old} in its header, with no `rename from` line"
        # The `..` or `/` of a path that leaves the project must not be dropped as a prefix.
        if same is not None and not describe_way_out(new):
            return _strip_usual_prefix(same) if same not in files and same in (old, new) else same
    name = new or old or ""
    prefix, _, rest = name.partition("/")
    is_literal = old == new and (name in files or section.git_header)
    return rest if prefix in prefixes and rest and not is_literal else name


def _find_common_path(old: str, new: str) -> str | None:
    """Return the path that both names mean, allowing for prefixes and backup suffixes."""
    if old == new:
        return new
    if "/" in old and "/" in new and _strip_prefix(old) == _strip_prefix(new):
        return _strip_prefix(new)
    for one, other in ((old, new), (new, old)):
        if one.endswith(f"/{_normalise(other)}"):
            return other
        for suffix in BACKUP_SUFFIXES:
            if one == other + suffix:
                return other
            if "/" in other and _strip_prefix(one) == _strip_prefix(other) + suffix:
                return _strip_prefix(other)
    return None


def _strip_prefix(name: str) -> str:
    return name.split("/", 1)[-1]


def _strip_usual_prefix(name: str) -> str:
    return name[2:] if name.startswith(("a/", "b/")) else name


def _normalise(path: str) -> str:
    names = [name for name in path.split("/") if name not in ("", ".")]
    return ("/" if path.startswith("/") else "") + "/".join(names)


def move_into_subfolder(sections: list[Section], files: Collection[str], prefix: str) -> bool:
    """Make paths relative to the project, if they start at the root of a larger repository.

    Return whether they did. We take the reading under which more of the paths are known.
    """
    if not prefix:
        return False
    paths = [path for s in sections for path in (s.old, s.new) if path]
    inside = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
    if not inside or _count_known(inside, files) < _count_known(paths, files):
        return False
    up = "../" * prefix.count("/")
    for section in sections:
        section.old, section.new = (
            path.removeprefix(prefix) if path.startswith(prefix) else up + path
            for path in (section.old or "", section.new or "")
        )
    return True


def _count_known(paths: list[str], files: Collection[str]) -> tuple[int, int]:
    """Count the paths that are files of the project, and those that lie in one of its folders."""
    folders = {folder for path in files for folder in parents(path)}
    known_folders = sum(path.rpartition("/")[0] in folders for path in paths)
    return sum(path in files for path in paths), known_folders

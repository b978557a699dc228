"""Whether a path or a link stays inside the project."""

import re
from collections.abc import Iterator, Mapping

from patchgate.core.patch.tree import File

# Also the spellings that reach `.git` on Windows, and the characters that macOS ignores in names.
GIT_FOLDER = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE | re.DOTALL)
IGNORED_BY_MACOS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
MAX_LINK_HOPS = 40
MAX_LINK_STEPS = 512


def make_printable(text: str) -> str:
    """Escape the bytes in a path that are not UTF-8, so that JSON can carry it."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def describe_way_out(path: str) -> str | None:
    """Say how a path leaves the project by its spelling alone, or return None if it stays."""
    names = re.split(r"[/\\]", path)
    if ABSOLUTE.match(path) or ".." in names:
        return "is outside the project"
    if any(map(_is_git_folder, names)):
        return "is inside .git"
    return None


def link_leaves(path: str, files: Mapping[str, File]) -> bool:
    """Follow the link at `path` as the system would, through other links too."""
    reached: list[str] = []
    ahead = path.split("/")[::-1]
    hops = 0
    for _ in range(MAX_LINK_STEPS):
        if not ahead or hops > MAX_LINK_HOPS:
            return False
        name = ahead.pop()
        if _is_git_folder(name) or (name == ".." and not reached):
            return True
        if name == "..":
            reached.pop()
        elif name not in ("", "."):
            file = files.get("/".join([*reached, name]))
            if file is None or file.mode != "link":
                reached.append(name)
                continue
            target = file.data.decode("utf-8", "surrogateescape")
            if ABSOLUTE.match(target):
                return True
            ahead += target.split("/")[::-1]
            hops += 1
    return True  # A link that takes this many steps is treated as one that leaves.


def _is_git_folder(name: str) -> bool:
    return bool(GIT_FOLDER.fullmatch(IGNORED_BY_MACOS.sub("", name)))

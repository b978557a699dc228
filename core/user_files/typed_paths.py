"""Paths and test ids as people type them, turned into the form in which patchgate compares them."""

import posixpath
import re

# In double quotes, JSON and TOML read the `\t` of "tests\test_a.py" as a tab, and so on.
FORWARD_SLASHES = str.maketrans(
    {"\\": "/", "\b": "/b", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t"}
)
FILE_OF_TEST = re.compile(r"[^:\[]+\.\w+(?=::|$)")


def normalize_path(path: str) -> str:
    """Return the path with forward slashes, and without `./` or a final slash."""
    return posixpath.normpath(path.strip().translate(FORWARD_SLASHES))


def require_path_in_project(path: str) -> str:
    """Return the normal form. Raises ValueError for a path that leads out of the project."""
    normal = normalize_path(path)
    if normal.split("/")[0] in ("", ".", "..") or "\0" in normal:
        raise ValueError("Write a path inside the project, from its root")
    return normal


def normalize_test_id(test_id: str) -> str:
    """Only the file changes, because a parameter or a PHP class can hold a real backslash."""
    file = FILE_OF_TEST.match(test_id)
    if file is None or (" " in file[0] and "::" not in test_id):
        return test_id  # Other runners name a test with a sentence.
    return normalize_path(file[0]) + test_id[file.end() :]

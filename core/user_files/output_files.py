"""Writes the files that a command leaves for its user: reports, decisions and starter files.

They often go into a checkout, where the candidate may have put a link under the same name, or in
place of a folder on the way. Such a link is never followed.
"""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from patchgate.core.errors import UsageError

OPEN_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")


def write_output(path: Path, text: str, project: Path | None = None) -> None:
    """Write a file whole or not at all, and create its folder.

    `project` is a folder whose links are as little trusted as those of a git checkout.
    """
    data = text.encode("utf-8", "backslashreplace")
    if is_stream(path, project):
        # Appending keeps what the shell has already sent to the same place.
        with path.open("ab") as stream:
            stream.write(data)
        return
    target = resolve_output(path, project)
    target.parent.mkdir(parents=True, exist_ok=True)
    # A new file takes the old one's name, so a hard link's other names keep their content.
    draft = target.with_name(f".patchgate-{uuid.uuid4().hex}.draft")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def is_stream(path: Path, project: Path | None = None) -> bool:
    """Whether the path names an open descriptor, a pipe or a device, which cannot be replaced."""
    if OPEN_DESCRIPTOR.fullmatch(str(path)):
        return True
    target = resolve_output(path, project)
    return target.exists() and not target.is_file()


def resolve_output(path: Path, project: Path | None = None) -> Path:
    """Return the path without links. Refuse one that takes a link in a checkout or in `project`."""
    for link in _find_links(path.absolute(), set()):
        if find_checkout(link) or (project and link.is_relative_to(os.path.realpath(project))):
            raise UsageError(
                "link-in-project",
                f"Nothing is written to {path}, because {link} is a link inside a project, "
                "and a patch can point such a link at any file.",
                "Remove the link, or name a path that does not go through it.",
            )
    return Path(os.path.realpath(path))


def find_checkout(path: Path) -> Path | None:
    """Return the root of the git working tree that holds a path that goes through no link."""
    return next((folder for folder in path.parents if os.path.lexists(folder / ".git")), None)


def _find_links(path: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield each link that opening the path would follow, also those that other links lead to."""
    for step in (*reversed(path.parents), path):
        place = Path(os.path.realpath(step.parent), step.name)
        if os.path.islink(place) and place not in seen:
            seen.add(place)
            yield place
            yield from _find_links(place.parent / place.readlink(), seen)

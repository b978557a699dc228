"""Which versions of Python a project asks for."""

import re

from patchgate.containers.environment.needs.project import read_folder
from patchgate.containers.environment.pythons import fits
from patchgate.core.patch.tree import Tree
from patchgate.core.project.members import list_member_folders


def required_python(tree: Tree) -> str:
    """Return the root project's range, or else the range that suits all members of a monorepo."""
    if own_range := read_folder(tree, ".").declared.python:
        return own_range
    ranges = {read_folder(tree, folder).declared.python for folder in list_member_folders(tree)}
    return ",".join(sorted(filter(None, ranges)))


def preferred_python(tree: Tree) -> str:
    """Return the required range, narrowed to the version in `.python-version` if that fits it."""
    required = required_python(tree)
    named = re.search(r"^(?:c?python[@-]?)?(3\.\d+)", tree.text(".python-version"), re.M)
    # The file may leave out the patch release, so try a late one.
    if named and fits(f"{named[1]}.99", required):
        return ",".join(filter(None, [required, f"=={named[1]}.*"]))
    return required

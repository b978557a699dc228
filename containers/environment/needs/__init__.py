"""Works out what a project and its tests need by reading its files. None of its code is run.

Start with `detection.py`, which has the steps in order. They use the other modules like this:

1. `project.py` reads everything that one folder declares into a `Declared`. It has a reader for
   each format: `pyproject.py`, `poetry.py`, `setuptools_files.py`, `requirement_files.py`
   and `tox.py`.
2. `usage.py` finds what the code imports, and `selection.py` has the rules that use this to choose
   among the declared extras and groups.
3. `gathering.py` follows each chosen line to the package index, or to a package in the tree.
4. The result is a `Needs`, from `model.py`.
"""

from patchgate.containers.environment.needs.detection import (
    may_change_needs,
    read_needs,
    read_packages,
)
from patchgate.containers.environment.needs.model import Needs
from patchgate.containers.environment.needs.python_range import preferred_python, required_python

__all__ = [
    "Needs",
    "may_change_needs",
    "preferred_python",
    "read_needs",
    "read_packages",
    "required_python",
]

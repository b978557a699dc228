"""Runs a project's own Django test command, with its results in the journal as for unittest."""

from __future__ import annotations

import importlib
import os
import runpy
import sys
from typing import Any

from .unittest_runner import JournalRunner


def main() -> None:
    """Run the command in the arguments, which starts with a script or with `django`."""
    program = sys.argv[1]
    sys.argv[:] = sys.argv[1:]
    is_script = program.endswith(".py")
    if is_script:
        sys.path[0] = os.path.dirname(os.path.abspath(program))
    _take_over(importlib.import_module("django.test.runner").DiscoverRunner)
    if is_script:
        runpy.run_path(program, run_name="__main__")
    else:
        runpy.run_module(program, run_name="__main__", alter_sys=True)


def _take_over(discover_runner: Any) -> None:
    """Make Django use our runner. It still finds the tests and makes their databases itself."""
    usual = discover_runner.__init__

    def initialise(self: Any, *arguments: Any, **options: Any) -> None:
        usual(self, *arguments, **options)
        self.parallel, self.shuffle, self.interactive = 0, False, False
        self.test_runner = lambda **_: JournalRunner()

    discover_runner.__init__ = initialise


if __name__ == "__main__":
    main()

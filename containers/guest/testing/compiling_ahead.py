"""Compiles the test files on a spare core, while pytest collects them.

Every sandbox has a new tree, without bytecode, and rewriting the tests' assertions can take longer
than running them. A fork of pytest does that work from the last file backwards, and leaves the
usual .pyc files for pytest to find. It runs none of the files.
"""

from __future__ import annotations

import contextlib
import gc
import os
import posix
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from fnmatch import fnmatch
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..cores import count_usable_cores
from .plan import RunPlan

LOWEST_PRIORITY = 19


class CompilerFork:
    def __init__(self) -> None:
        self._pid = 0

    def start(self, plan: RunPlan, config: Any) -> None:
        """Call this before any conftest.py is loaded, so that the fork holds nothing of one."""
        is_whole_run = plan["select"] is None and "PYTEST_XDIST_WORKER" not in os.environ
        is_of_use = is_whole_run and not sys.dont_write_bytecode and count_usable_cores() > 1
        if not is_of_use or threading.active_count() > 1:
            return
        with contextlib.suppress(OSError):  # The sandbox may allow no more processes.
            self._pid = os.fork()
            if not self._pid:
                try:
                    _compile_tests(plan["root"], config)
                finally:
                    posix._exit(0)  # The monitor's `os._exit` would report on the fork.

    def stop(self) -> None:
        """End the fork, so that no test meets a child that it did not start."""
        pid, self._pid = self._pid, 0
        if pid:
            with contextlib.suppress(OSError):
                # If a conftest.py has collected the fork, its id may be another process's.
                if os.waitpid(pid, os.WNOHANG) == (0, 0):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)


def _compile_tests(root: str, config: Any) -> None:
    sys.settrace(None)
    os.nice(LOWEST_PRIORITY)
    gc.freeze()
    # Bytecode would hide a file's warnings from a project that treats them as errors.
    warnings.simplefilter("error")
    rewriting: Any = sys.modules["_pytest.assertion.rewrite"]
    rewriting.exec = lambda *_: None  # Pytest's loader then stops short of running the module.
    for path in sorted(_list_test_files(root, config.getini("python_files")), reverse=True):
        module = ModuleType(path)
        module.__spec__ = ModuleSpec(path, None, origin=path)
        with contextlib.suppress(Exception):  # Pytest meets the same error, and reports it.
            config.pluginmanager.rewrite_hook.exec_module(module)


def _list_test_files(root: str, patterns: list[str]) -> Iterator[str]:
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name.isidentifier() and name != "__pycache__"]
        for name in names:
            if name.endswith(".py") and any(fnmatch(name, pattern) for pattern in patterns):
                yield os.path.join(folder, name)

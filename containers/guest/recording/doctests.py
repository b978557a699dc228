"""Records the calls in docstring examples, whether or not the project's suite runs them."""

from __future__ import annotations

import contextlib
import doctest
import importlib
import json
import os
import sys
from typing import Any

from .. import django_setup
from ..replay.guard import Guard
from .recorder import Recorder


def record(options: dict[str, Any], modules: list[str]) -> Any:
    """Run the examples in a new process. Nobody vouched for them, so they run behind the guard."""
    from .. import processes, workspace  # That process imports this file too, and needs neither.

    folder = workspace.scratch("doctests")
    (folder / "request").write_text(json.dumps([options, modules]))
    command = [workspace.python(), "-m", __name__]
    processes.run(command, env=workspace.python_environment(), cwd=folder, timeout=60)
    try:
        return json.loads((folder / "reply").read_text())
    except (OSError, ValueError):
        return None


def main() -> None:
    with open("request") as request:
        options, modules = json.load(request)
    folder = os.getcwd()
    sys.dont_write_bytecode = True
    django_setup.set_up()
    Guard(folder)
    recorder = Recorder(**options)
    for name in modules:
        with contextlib.suppress(Exception):
            for test in doctest.DocTestFinder().find(importlib.import_module(name)):
                _run(test, recorder)
    with open(os.path.join(folder, "reply"), "w") as reply:
        json.dump(recorder.finish(), reply)


def _run(test: doctest.DocTest, recorder: Recorder) -> None:
    recorder.enter(f"the docstring of {test.name}")
    for example in test.examples:
        with contextlib.suppress(Exception, SystemExit):
            if not example.options.get(doctest.SKIP):
                code = compile(example.source, "<example>", "single", dont_inherit=True)
                exec(code, test.globs)
    recorder.leave()


if __name__ == "__main__":
    main()

"""Notes the command lines that a test runs, with their exit status and output.

A witness's script may carry this file.
"""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Collection
from typing import Any

from ..hooks import ImportHooks, wrap
from ..replay.callers import calling_frames, package_of

MAX_OUTPUT_LENGTH = 200_000
USAGE_ERROR = 2


class CommandRuns:
    """`note` is given the words of each command line, and what came of it."""

    def __init__(
        self,
        hooks: ImportHooks,
        packages: Collection[str],
        note: Callable[[list[str], dict[str, Any]], None],
    ) -> None:
        self.options: list[str] = []
        """The options that the commands which ran declare."""
        self._packages = packages
        self._note = note
        self._is_invoking = False
        for name in ("click.testing", "typer.testing"):
            hooks.add(name, lambda module: wrap(module.CliRunner, "invoke", self._invoke))
        hooks.add("django.core.management.base", self._hook_django)
        wrap(subprocess.Popen, "communicate", self._communicate)

    def _invoke(self, invoke: Any, runner: Any, *arguments: Any, **options: Any) -> Any:
        # One runner may be built on another, and that is still one run.
        if self._is_invoking:
            return invoke(runner, *arguments, **options)
        self._is_invoking = True
        try:
            result = invoke(runner, *arguments, **options)
        finally:
            self._is_invoking = False
        command = arguments[0] if arguments else options.get("cli")
        given = arguments[1] if len(arguments) > 1 else options.get("args")
        words = shlex.split(given) if isinstance(given, str) else list(map(str, given or ()))
        for parameter in getattr(command, "params", ()):
            self.options += [name for name in parameter.opts if name.startswith("-")]
        outcome = _describe_run(result.exit_code, result.stdout, result.output)
        if result.exception and not isinstance(result.exception, SystemExit):
            outcome = {"raises": type(result.exception).__name__}
        name = getattr(command, "name", None) or min(self._packages, default="app")
        self._note([name, *words], outcome)
        return result

    def _hook_django(self, module: Any) -> None:
        wrap(module.BaseCommand, "execute", self._execute_django)

    def _execute_django(self, execute: Any, command: Any, *arguments: Any, **options: Any) -> Any:
        module = type(command).__module__
        if module.partition(".")[0] not in self._packages:
            return execute(command, *arguments, **options)
        words = ["manage.py", module.rpartition(".")[2], *map(str, arguments)]
        for action in command.create_parser("", words[1])._actions:
            value = options.get(action.dest, action.default)
            if value != action.default and action.dest != "skip_checks":
                values = value if isinstance(value, list) else [] if action.nargs == 0 else [value]
                words += [*action.option_strings[-1:], *map(str, values)]
        try:
            result = execute(command, *arguments, **options)
        except Exception as error:
            is_refusal = hasattr(error, "returncode")
            ending = _describe_run(1, "") if is_refusal else {"raises": type(error).__name__}
            self._note(words, ending)
            raise
        self._note(words, _describe_run(0, getattr(options.get("stdout"), "getvalue", str)()))
        return result

    def _communicate(self, communicate: Any, process: Any, *arguments: Any, **options: Any) -> Any:
        output = communicate(process, *arguments, **options)
        given = process.args
        words = given.split() if isinstance(given, str) else list(map(os.fsdecode, given))
        if words and is_installed_here(words[0]) and not self._is_started_by_project():
            name = os.path.basename(words[0])
            name = "python" if name.startswith("python") else name
            self._note([name, *words[1:]], _describe_run(process.returncode, *output))
        return output

    def _is_started_by_project(self) -> bool:
        """How the project starts its own helpers is its own business. Tests may lie within it."""
        callers = (frame for frame in calling_frames() if package_of(frame) in self._packages)
        return any("test" not in os.path.basename(frame.f_code.co_filename) for frame in callers)


def is_installed_here(program: str) -> bool:
    """Tell whether this is the interpreter, or a console script that lies beside it."""
    return os.path.isfile(os.path.join(os.path.dirname(sys.executable), os.path.basename(program)))


def _describe_run(
    status: int, output: str | bytes | None, complaint: str | bytes | None = None
) -> dict[str, Any]:
    """After a usage error, the `complaint` on stderr is kept, since it says what was refused."""
    output = complaint if status == USAGE_ERROR and complaint else output
    text = output.decode("utf-8", "replace") if isinstance(output, bytes) else output or ""
    return {"exit": status, "stdout": text[:MAX_OUTPUT_LENGTH].split("\n")}

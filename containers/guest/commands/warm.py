"""A Python program, started once and forked for each fixture.

The start is the main module up to its `if __name__ == "__main__"`, or else its leading imports.
"""

from __future__ import annotations

import _ast
import builtins
import gc
import marshal
import os
import select
import sys

from .quick_exit import QuickExit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...protocol.commands import WarmStart
    from .job import Job, PythonLaunch

MAX_DESCRIPTORS = 256


class WarmProgram:
    def __init__(self, job: Job, launch: PythonLaunch, folder: str) -> None:
        self._job, self._folder, self._launch = job, folder, launch
        self._known = set(sys.modules)
        self._main = type(sys)("__main__")
        self._own_main = sys.modules["__main__"]  # This keeps the worker's own module alive.
        sys.modules["__main__"] = self._main
        vars(self._main).update(__builtins__=builtins, __annotations__={}, __cached__=None)
        sys.argv[:] = [self._launch["script"] or "-m", *job["run"][self._launch["skip"] :]]
        self._code: Any = None
        if job["warm"] and not job["learn"]:
            self._start_quietly(job["warm"])
        self._exit = QuickExit()
        # The collector would write to every old object, and so copy its page.
        gc.freeze()

    def start(self, words: list[str], stdin: int, stdout: int, stderr: int) -> int:
        if pid := os.fork():
            return pid
        os.setpgid(0, 0)
        os.dup2(stdin, 0)
        os.dup2(stdout, 1)
        os.dup2(stderr, 2)
        os.closerange(3, MAX_DESCRIPTORS)
        sys.argv[1:] = words[self._launch["skip"] :]
        status: object = 0
        lines = _start_tracing(self._job["trace"])
        try:
            exec(self._code or self._load(early=False), self._main.__dict__)
        except SystemExit as request:
            status = request.code
        except BaseException:
            sys.excepthook(*sys.exc_info())  # pyright: ignore[reportArgumentType]
            status = 1
        if self._job["learn"]:
            sys.settrace(None)
            self._write_imported_libraries()
            with open(f"{self._folder}/lines-{os.getpid()}", "wb") as file:
                marshal.dump(lines, file)
        return self._exit(status)

    def _start_quietly(self, warm: WarmStart) -> None:
        """Run the start, and end the worker if it does anything that forks would miss or share.

        That means printing, reading stdin, opening a file, starting a thread, or seeding `random`.
        """
        printed, stdout = os.pipe()
        stdin = os.open(f"{self._folder}/job", os.O_RDONLY)
        os.dup2(stdin, 0)
        os.dup2(stdout, 1)
        descriptors = os.listdir("/dev/fd")
        random_state = None
        if "random" in warm["libraries"]:
            # A fork reseeds it, which would undo a seed set at the start.
            random_state = __import__("random").getstate()
        self._code = self._load(warm["early"])
        for name in warm["libraries"]:
            __import__(name)
        sys.stdout.flush()
        threading = sys.modules.get("threading")
        if (
            select.select([printed], [], [], 0)[0]
            or os.lseek(stdin, 0, os.SEEK_CUR)
            or len(os.listdir("/dev/fd")) != len(descriptors)
            or (threading and threading.active_count() > 1)
            or (random_state and random_state != sys.modules["random"].getstate())
        ):
            os._exit(1)

    def _load(self, early: bool) -> Any:
        """Run the start if `early`, and return the code of the rest."""
        path = self._locate()
        with open(path, "rb") as file:
            module: Any = compile(file.read(), path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
        statements = module.body
        count = _count_start_statements(statements) if early else 0
        module.body = statements[:count]
        start = compile(module, path, "exec", dont_inherit=True)
        exec(start, vars(self._main))
        futures = [s for s in statements[:count] if getattr(s, "module", "") == "__future__"]
        module.body = futures + statements[count:]
        return compile(module, path, "exec", dont_inherit=True)

    def _locate(self) -> str:
        if script := self._launch["script"]:
            path = os.path.abspath(script)
            sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
            self._main.__file__ = path
            return path
        from importlib.util import find_spec

        sys.path.insert(0, os.getcwd())
        spec: Any = find_spec(self._launch["module"] or "")
        if spec.submodule_search_locations is not None:
            spec = find_spec(f"{spec.name}.__main__")
        vars(self._main).update(
            __file__=spec.origin, __spec__=spec, __loader__=spec.loader, __package__=spec.parent
        )
        sys.argv[0] = spec.origin
        return spec.origin

    def _write_imported_libraries(self) -> None:
        tree = os.path.realpath(self._job["watched"][0]) + "/"
        specs = {name: getattr(one, "__spec__", None) for name, one in [*sys.modules.items()]}
        names = [
            name
            for name, spec in specs.items()
            if name not in self._known and spec and spec.name == name and spec.origin
            if not (spec.has_location and os.path.realpath(spec.origin).startswith(tree))
        ]
        with open(f"{self._folder}/imports-{os.getpid()}", "w") as file:
            file.write("\n".join(names))


def _start_tracing(paths: dict[str, str]) -> set[tuple[str, int]]:
    """Return a set that fills as the program runs. `paths` is the job's `trace`."""
    lines: set[tuple[str, int]] = set()

    def watch(frame: Any, event: str, _: Any) -> Any:
        path = paths.get(frame.f_code.co_filename)
        if path and event == "line":
            lines.add((path, frame.f_lineno))
        return watch if path else None

    if paths:
        sys.settrace(watch)
    return lines


def _count_start_statements(statements: list[Any]) -> int:
    """Return how many statements run before any fixture is looked at."""
    for index, statement in enumerate(statements):
        subject = getattr(getattr(statement, "test", None), "left", None)
        if isinstance(statement, _ast.If) and getattr(subject, "id", "") == "__name__":
            return index
    for index, statement in enumerate(statements):
        is_text = isinstance(statement, _ast.Expr) and isinstance(statement.value, _ast.Constant)
        if not (is_text or isinstance(statement, (_ast.Import, _ast.ImportFrom))):
            return index
    return len(statements)

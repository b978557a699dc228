"""Finds an installed Python for a project. None is ever downloaded."""

import os
import platform
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from patchgate.containers.environment.pythons import fits, version_range
from patchgate.containers.local.uv_process import uv_program
from patchgate.core.errors import CannotJudge

DESCRIBE = "import platform as p, sys; print(p.python_version(), sys._base_executable)"


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    version: str

    @property
    def identity(self) -> str:
        return f"{self.version} {sysconfig.get_platform()}"


@cache
def find_interpreter(setting: str | None, requires: str) -> Interpreter:
    """Return a Python that fits. The setting, a version or a path, overrules `requires`."""
    if setting is not None and version_range(setting) is None:
        wanted, candidates = "", _inspect_program(setting)
    else:
        wanted = version_range(setting or "") or requires
        candidates = _find_installed(wanted)
    for found in candidates:
        if fits(found.version, wanted):
            return found
    raise CannotJudge(
        "no-python",
        f"No installed Python fits {setting or requires}; patchgate also needs 3.9 or later.",
        "Install one (uv python install), name it as environment.python, or use --sandbox docker.",
    )


def _find_installed(wanted: str) -> Iterator[Interpreter]:
    """Yield our own Python, then what uv finds, and then pyenv's versions."""
    own = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    yield Interpreter(own, platform.python_version())
    request = ",".join(filter(None, (wanted, ">=3.9")))
    find = [uv_program(), "python", "find", "--system", "--no-project", "--offline", request]
    if path := subprocess.run(find, capture_output=True, text=True, cwd="/").stdout.strip():
        yield from _inspect_program(path)
    # pyenv's shims answer only for the selected version.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for path in sorted(pyenv.glob("versions/3.*/bin/python3")):
        if fits(path.parent.parent.name, wanted):
            yield from _inspect_program(str(path))


def _inspect_program(program: str) -> Iterator[Interpreter]:
    """Yield the interpreter behind a program, or nothing if it does not run."""
    try:
        described = subprocess.check_output(
            [program, "-I", "-c", DESCRIBE], text=True, stderr=subprocess.DEVNULL, cwd="/"
        )
    except (OSError, subprocess.CalledProcessError):
        return
    version, _, executable = described.strip().partition(" ")
    yield Interpreter(Path(executable).resolve(), version)

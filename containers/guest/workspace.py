"""The guest's writable space: the project's tree, and an interpreter that sees it.

A guest has one workspace, so its state lives in this module. The pristine tree is held in memory,
and `fresh` makes the tree on disk equal to it again.
"""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from ..protocol.values import Base64, EncodedFile
from . import django_setup, files, own_repository
from .files import Content
from .mirror import Mirror
from .placeholders import Placeholders

SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)
GIT_CONFIGURATION = """\
[user]
name = patchgate
email = patchgate@localhost
[include]
path = /etc/gitconfig
"""
"""Tests that make commits count on an author being set, as it is on a developer's machine."""


class _State:
    root: Path
    dependencies: Path
    working: Mirror
    placeholders: Placeholders | None = None


_contents: dict[str, Content] = {}
_repository: dict[str, Content] = {}
_image_variables: dict[str, str] = {}
_settings_variables: dict[str, str] = {}
_django_variables: dict[str, str] = {}
_scratch_numbers = itertools.count()


def create(root: str, dependencies: str, guest_files: Mapping[str, bytes]) -> None:
    _State.root, _State.dependencies = Path(root), Path(dependencies)
    _State.working = Mirror(tree())
    for name in ("tree", "home", "tmp", "scratch", "guest", f"venv/{SITE}", "venv/bin"):
        (_State.root / name).mkdir(parents=True)
    made: set[str] = set()
    for name, data in guest_files.items():
        files.write(_State.root / "guest", name, data, made=made)
    (_State.root / "gitconfig").write_text(GIT_CONFIGURATION)
    _create_interpreter()
    set_import_roots([])
    sys.path.append(str(_State.dependencies / "run" / SITE))
    # The host passes on none of its own variables, so these can only be an image's.
    _image_variables.update(
        (k, v) for k, v in os.environ.items() if not k.startswith(("PYTHON", "PWD"))
    )
    os.environ.clear()
    os.environ.update(environment())
    os.chdir(_State.root)


def _create_interpreter() -> None:
    real = Path(sys.executable).resolve()
    settings = f"home = {real.parent}\ninclude-system-site-packages = false\n"
    (venv() / "pyvenv.cfg").write_text(settings)
    for name in ("python", "python3", "python{}.{}".format(*sys.version_info)):
        (venv() / "bin" / name).symlink_to(real)


def set_import_roots(roots: list[str]) -> None:
    """Put the tree on the path before the dependencies, so that no released copy can hide it."""
    first = [str(_State.root / "guest"), *(os.path.normpath(tree() / root) for root in roots)]
    # Python reads these files in the order of their names.
    (site_packages() / "0-patchgate-tree.pth").write_text("\n".join(first) + "\n", "utf-8")
    shared = str(_State.dependencies / "run" / SITE)
    line = f"import site; {shared!r} in __import__('sys').path or site.addsitedir({shared!r})\n"
    (site_packages() / "a-patchgate-dependencies.pth").write_text(line, "utf-8")


def set_variables(variables: Mapping[str, str], django_settings: str | None) -> None:
    _settings_variables.update(variables)
    if django_settings:
        _django_variables[django_setup.VARIABLE] = django_settings


def add_default_variables(**variables: str) -> None:
    """Set those of the variables that the settings do not."""
    for name, value in variables.items():
        _settings_variables.setdefault(name, value)


def add(entries: Mapping[str, EncodedFile | None]) -> None:
    """Add to the pristine tree. Bytecode is left out, because it could stand in for any source."""
    for name, entry in entries.items():
        if entry is None:
            _contents.pop(name, None)
        elif "__pycache__" not in name.split("/"):
            _contents[name] = files.decode(entry)


def check_out(tag: str | None, placeholders: list[str]) -> None:
    """Write the tree as a git checkout. `placeholders` stand in for content that is missing."""
    _State.placeholders = None
    _repository.clear()
    fresh()
    size = sum(len(data) for data, _ in _contents.values())
    _repository.update(
        own_repository.create(tree(), size, tag, placeholders, environment()["PATH"])
    )
    # Git has just read them, so they are written again.
    for name in placeholders:
        files.remove(tree() / name)
    fresh()
    _State.placeholders = Placeholders(tree(), placeholders, root() / "tmp" / "spare")


def find_read_placeholder() -> str | None:
    return _State.placeholders.find_read() if _State.placeholders else None


def fresh(overlay: Mapping[str, Base64 | None] | None = None) -> None:
    """Reset the tree to the pristine one with the overlay on top, and empty HOME and TMPDIR."""
    find_read_placeholder()  # Writing a placeholder again would erase the sign that it was read.
    wanted = {**_contents, **_repository}
    for name, text in (overlay or {}).items():
        replaced = wanted.pop(name, None)
        if text is not None:
            is_executable = replaced is not None and replaced.mode == "executable"
            wanted[name] = files.decode(("executable" if is_executable else "file", text))
    for name in ("home", "tmp"):
        Mirror(_State.root / name).restore({})
    _State.working.restore(wanted)


def renew() -> None:
    """Write the tree again, so that its files have other inodes, as in another sandbox."""
    _State.working.forget()
    fresh()


def contents() -> Mapping[str, Content]:
    """Return the pristine tree, which no project code can have touched."""
    return _contents


def root() -> Path:
    return _State.root


def tree() -> Path:
    return _State.root / "tree"


def dependencies() -> Path:
    """Return the folder of the virtual environments `run`, `build` and, for an agent, `tools`."""
    return _State.dependencies


def venv() -> Path:
    return _State.root / "venv"


def python() -> str:
    return str(venv() / "bin" / "python")


def site_packages() -> Path:
    return venv() / SITE


def scratch(name: str) -> Path:
    """Create an empty folder outside the tree, and return it."""
    folder = _State.root / "scratch" / f"{name}-{next(_scratch_numbers)}"
    files.remove(folder)
    folder.mkdir(parents=True)
    return folder


def environment() -> dict[str, str]:
    """Return the variables for any process that runs in the workspace."""
    return {
        **_image_variables,
        "PATH": f"{venv()}/bin:{_image_variables.get('PATH', '/usr/local/bin:/usr/bin:/bin')}",
        "VIRTUAL_ENV": str(venv()),
        "HOME": str(_State.root / "home"),
        "TMPDIR": str(_State.root / "tmp"),
        "USER": "patchgate",
        "GIT_CONFIG_SYSTEM": str(_State.root / "gitconfig"),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        # A thread and a buffer for each core would break the limits on a large machine.
        "OMP_NUM_THREADS": "1",
        **_settings_variables,
    }


def python_environment() -> dict[str, str]:
    """Return the variables for a process in which patchgate imports the project.

    They add Django's settings, which are only a guess. A team's own commands do not get them.
    """
    return {**environment(), **_django_variables}

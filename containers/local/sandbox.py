"""The local sandbox: a virtual environment, and a process per guest, in bubblewrap if it works."""

import os
import pwd
import random
import stat
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from patchgate.containers import cleanup
from patchgate.containers.bundle import boot_arguments
from patchgate.containers.channel import Channel, resource_limits, total_memory
from patchgate.containers.environment.cache import cache_path, lock_path
from patchgate.containers.environment.needs import preferred_python, read_needs, required_python
from patchgate.containers.environment.resolution import Installer, add_tools, resolve_environment
from patchgate.containers.environment.uv import Uv
from patchgate.containers.guest.files import remove
from patchgate.containers.guest.kernel import SPARE_USERS
from patchgate.containers.local import bubblewrap
from patchgate.containers.local.bubblewrap import (
    Bubblewrap,
    Unusable,
    find_bubblewrap,
    try_bubblewrap,
)
from patchgate.containers.local.interpreter import Interpreter, find_interpreter
from patchgate.containers.local.uv_process import run_uv
from patchgate.containers.local.wire import ProcessWire
from patchgate.containers.sandbox import AS_DECLARED, Environment, Guest, Leeway
from patchgate.core.digest import digest_of
from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import Tree
from patchgate.core.settings.schema import EnvironmentSettings, LimitSettings

MISSING_WHEN_BARE = ("network isolation", "file system isolation", "process isolation")


class LocalSandbox:
    name: Literal["docker", "local"] = "local"

    def __init__(
        self, settings: EnvironmentSettings, extra: Sequence[str] = (), must_isolate: bool = False
    ) -> None:
        """With `must_isolate`, nothing runs where bubblewrap does not work."""
        self._must_isolate = must_isolate
        self._settings = settings
        self._python = settings.python
        self._extra = [*settings.requirements, *extra]
        self._bubblewrap = find_bubblewrap()

    def describe(self, base: Tree) -> tuple[str, list[str]]:
        """Return the version of Python that it would use, and the isolation that it would lack."""
        python = self._choose_python(base)
        return python.version, self._list_missing_isolation(python)

    def runtime(self, tree: Tree) -> str:
        python = self._choose_python(tree)
        # A stored environment records the isolation that it lacks, so that is part of its identity.
        return f"{python.identity} {digest_of(self._list_missing_isolation(python))[:8]}"

    def prepare(self, environment: Environment) -> bool:
        python = self._find_python_of(environment)
        was_there = (_environment_folder(python, environment) / "complete").exists()
        _install(python, environment)
        return was_there

    def resolve(
        self, tree: Tree, *, base: Environment | None = None, leeway: Leeway = AS_DECLARED
    ) -> Environment:
        needs = read_needs(tree, self._settings)
        python = self._find_python_of(base) if base else self._choose_python(tree)
        blank = Environment(
            sandbox="local",
            key=python.identity,
            python=python.version,
            isolation_missing=base.isolation_missing
            if base
            else self._list_missing_isolation(python),
        )
        return resolve_environment(
            blank, needs, self._extra, base, leeway, partial(_open_installer, python)
        )

    def sweep(self) -> None:
        """There is nothing to do, since a local guest removes its own workspace."""

    def with_tools(self, environment: Environment, requirements: Sequence[str]) -> Environment:
        python = self._find_python_of(environment)
        return add_tools(environment, requirements, partial(_open_installer, python))

    def start(
        self, environment: Environment, limits: LimitSettings, network: str | None = None
    ) -> Guest:
        if network and not self._bubblewrap:
            cause = "The local sandbox cannot keep an agent away from the store."
            raise CannotJudge(
                "agent-needs-isolation", *_explain_bubblewrap(cause, "Or use --sandbox docker.")
            )
        python = self._find_python_of(environment)
        self._require_isolation(environment, python)
        folder = _install(python, environment)
        user = _pick_spare_user() if self._changes_user(python) else None
        process_limits = resource_limits(limits)
        if self._bubblewrap or user:  # Otherwise the user's other processes would count too.
            process_limits["RLIMIT_NPROC"] = limits.processes
        with cleanup.starting():
            if self._bubblewrap:
                root, dependencies = bubblewrap.ROOT, bubblewrap.DEPENDENCIES
                wrapper = replace(self._bubblewrap, shares_network=bool(network))
                wire = _start_in_bubblewrap(wrapper, python, folder, user, limits)
            else:
                root, dependencies = os.path.realpath(tempfile.mkdtemp("", "patchgate-")), folder
                if user:
                    os.chown(root, user, user)
                wire = ProcessWire([str(python.executable), *boot_arguments()], folder=Path(root))
            guest = Channel(wire)
        guest.greet(root, str(dependencies), process_limits, user, total_memory(limits))
        return guest

    def _require_isolation(self, environment: Environment, python: Interpreter) -> None:
        """Raise if this machine offers less isolation than the run counts on.

        That can happen when a run is resumed, or taken over by a worker, on another machine.
        """
        if self._must_isolate and not self._bubblewrap:
            cause = "Project code would run without isolation on this machine."
            raise CannotJudge(
                "no-isolation", *_explain_bubblewrap(cause, "Or start a new run here.")
            )
        admitted = environment.isolation_missing
        if set(MISSING_WHEN_BARE).issubset(admitted):
            return  # The run has already admitted to having no isolation.
        if lost := [one for one in self._list_missing_isolation(python) if one not in admitted]:
            cause = f"This run counts on what this machine lacks: {'; '.join(lost)}."
            raise CannotJudge(
                "isolation-lost", *_explain_bubblewrap(cause, "A new run would say what it lacks.")
            )

    def _choose_python(self, tree: Tree) -> Interpreter:
        with suppress(CannotJudge):
            return find_interpreter(self._python, preferred_python(tree))
        return find_interpreter(self._python, required_python(tree))

    def _find_python_of(self, environment: Environment) -> Interpreter:
        return find_interpreter(self._python, f"=={environment.python}")

    def _changes_user(self, python: Interpreter) -> bool:
        """Whether the guest will run as a user of its own, which only root can arrange.

        Without bubblewrap, that user must also be able to reach the interpreter and the cache.
        """
        folders = (*python.executable.parents, *cache_path().parents)
        reachable = (folder.stat().st_mode & stat.S_IXOTH for folder in folders if folder.exists())
        return os.geteuid() == 0 and (self._bubblewrap is not None or all(reachable))

    def _list_missing_isolation(self, python: Interpreter) -> list[str]:
        missing = ["a hard limit on total memory", "a sandbox for installing dependencies"]
        if self._bubblewrap is None:
            missing = [*MISSING_WHEN_BARE, *missing]
            if not self._changes_user(python):
                missing += ["a user of its own", "a limit on processes"]
        if not (self._bubblewrap and self._bubblewrap.limits_disk):
            missing.append("a limit on total disk use")
        return missing


def _explain_bubblewrap(cause: str, alternative: str) -> tuple[str, str]:
    """Return the cause and the remedy, with why bubblewrap does not work here."""
    found = try_bubblewrap()
    why = found if isinstance(found, Unusable) else Unusable("", "")
    return f"{cause} {why.cause}".strip(), f"{why.remedy} {alternative}".strip()


def _make_uv(python: Interpreter, environment: Environment) -> Uv:
    return Uv(run_uv, str(python.executable), environment.wheels_only)


def _open_installer(python: Interpreter, environment: Environment) -> nullcontext[Installer]:
    return nullcontext(Installer(_make_uv(python, environment), partial(_install, python)))


def _environment_folder(python: Interpreter, environment: Environment) -> Path:
    return cache_path("environments", digest_of(environment.key, str(python.executable))[:24])


def _install(python: Interpreter, environment: Environment) -> Path:
    """Install the environment unless that has been done, and return its folder."""
    folder = _environment_folder(python, environment)
    complete = folder / "complete"
    if not complete.exists():
        with lock_path(folder):
            if not complete.exists():
                remove(folder)
                _make_uv(python, environment).install(environment, str(folder))
                complete.touch()
    return folder


def _pick_spare_user() -> int:
    """Return an unused id. Each guest gets its own, because processes are limited by user."""
    while True:
        user = random.SystemRandom().choice(SPARE_USERS)
        try:
            pwd.getpwuid(user)
        except KeyError:
            return user


def _start_in_bubblewrap(
    wrapper: Bubblewrap, python: Interpreter, folder: Path, user: int | None, limits: LimitSettings
) -> ProcessWire:
    binds = {**bubblewrap.interpreter_binds(python.executable), bubblewrap.DEPENDENCIES: folder}
    with ExitStack() as stack:
        # Bubblewrap reads the content of each generated file from a pipe.
        texts: dict[str, int] = {}
        for path, text in wrapper.etc_files(user or os.getuid()).items():
            texts[path], writing = os.pipe()
            stack.callback(os.close, texts[path])
            with open(writing, "w") as pipe:
                pipe.write(text)
        command = wrapper.command(binds, texts, limits.disk_mb)
        return ProcessWire([*command, str(python.executable), *boot_arguments()], [*texts.values()])

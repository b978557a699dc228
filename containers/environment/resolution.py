"""Turns what a project needs into an environment of pinned versions that is known to install."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, canonicalize_version

from patchgate.containers.environment.cache import cache_path, load_or_compute
from patchgate.containers.environment.needs import Needs
from patchgate.containers.environment.needs.locks import choose_pytest_by_age
from patchgate.containers.environment.uv import Uv
from patchgate.containers.sandbox import Environment
from patchgate.core.digest import digest_of
from patchgate.core.errors import CannotJudge

# Raise this when installed environments change their layout, so that no old one is used.
LAYOUT_VERSION = 1


@dataclass(frozen=True)
class Installer:
    """A sandbox's means of pinning and installing dependencies."""

    uv: Uv
    install: Callable[[Environment], object]


OpenInstaller = Callable[[Environment], AbstractContextManager[Installer]]


class _Pinned(TypedDict):
    """The fields of an `Environment` that resolving fills in, as they are cached."""

    key: str
    pins: list[str]
    build_pins: list[str]


def resolve_environment(
    blank: Environment,
    needs: Needs,
    extra: Sequence[str],
    base: Environment | None,
    open_installer: OpenInstaller,
) -> Environment:
    """Pin and install what the project needs, and return the finished environment.

    `blank` has only the sandbox's own fields, with the interpreter or image as its key. With a
    `base`, the needs are a candidate's. It gets wheels only, so that no code of its choosing runs
    with a network. The result is cached by its inputs, so a later check does not ask the index.
    """
    blank = blank.model_copy(update={"wheels_only": base is not None})
    strict, loose = needs.requirements(extra), needs.requirements(extra, loose=True)
    if base is not None:
        _refuse_new_urls([*strict, *needs.build], base)
    newly_locked = [pin for pin in needs.locked if base and pin not in base.locked]
    pytest_pins = choose_pytest_by_age(needs.newest_python, blank.python)

    def pin_and_install(installer: Installer, lines: list[str], locked: list[str]) -> _Pinned:
        usual = base.pins if base else pytest_pins
        preferred = {pin.partition("==")[0]: pin for pin in (*usual, *locked)}
        pins = installer.uv.pin(lines, list(preferred.values()), without=needs.own_names)
        build_pins = installer.uv.pin(needs.build, base.build_pins if base else [])
        key = digest_of(LAYOUT_VERSION, blank.key, pins, build_pins, blank.wheels_only)
        pinned: _Pinned = {"key": key, "pins": pins, "build_pins": build_pins}
        installer.install(blank.model_copy(update=pinned))
        return pinned

    def try_strict_then_loose() -> _Pinned:
        with open_installer(blank) as installer:
            try:
                return pin_and_install(installer, strict, needs.locked)
            except CannotJudge as error:
                # Old pins often predate this Python, and newer versions will do. But a version
                # that never existed is a mistake, which must be reported.
                never_existed = "there is no version of" in error.cause
                nothing_to_loosen = strict == loose and not needs.locked
                if error.slug != "requirement-not-met" or never_existed or nothing_to_loosen:
                    raise
                return pin_and_install(installer, loose, newly_locked)

    asked = (strict, loose, needs.build, needs.locked, needs.own_names, pytest_pins)
    path = _resolution_path(blank.key, asked, base and base.key, newly_locked)
    resolved = blank.model_copy(update=load_or_compute(path, try_strict_then_loose))
    if base is not None:
        _require_newly_locked(needs.locked, base, resolved, extra)
    return resolved.model_copy(update={"locked": needs.locked})


def add_tools(
    environment: Environment, requirements: Sequence[str], open_installer: OpenInstaller
) -> Environment:
    """Return the environment with a coding agent's packages, pinned apart from the project's."""

    def pin() -> list[str]:
        with open_installer(environment) as installer:
            return installer.uv.pin(requirements, [])

    if not requirements:
        return environment
    pins = load_or_compute(_resolution_path(environment.key, sorted(requirements)), pin)
    key = digest_of(environment.key, pins)
    return environment.model_copy(update={"key": key, "tool_pins": pins})


def _resolution_path(*inputs: object) -> Path:
    return cache_path("resolutions", f"{digest_of(LAYOUT_VERSION, *inputs)[:32]}.json")


def _require_newly_locked(
    locked: list[str], base: Environment, resolved: Environment, extra: Sequence[str]
) -> None:
    """Refuse to judge a patch that changes a locked version with another version in its place."""
    overruled = {canonicalize_name(Requirement(line).name) for line in extra}
    installed = dict(pin.split("==", 1) for pin in resolved.pins if re.fullmatch(r"\S+==\S+", pin))
    for pin in sorted({*locked} - {*base.locked}):
        name = pin.partition("==")[0]
        if name not in installed or name in overruled:
            continue
        # A lock file may hold a version for each Python or platform.
        versions = [each.partition("==")[2] for each in locked if each.startswith(f"{name}==")]
        if canonicalize_version(installed[name]) not in map(canonicalize_version, versions):
            raise CannotJudge(
                "requirement-not-met",
                f"The patch locks {pin}, but only {name}=={installed[name]} could be installed.",
                "Check that the index has a wheel of that version for this Python, and that the "
                f"lock file is up to date. `--with {name}=={installed[name]}` judges it with that.",
            )


def _refuse_new_urls(requirements: Sequence[str], base: Environment) -> None:
    """Refuse a candidate's URL unless it is a wheel that the base uses too."""
    for requirement in requirements:
        url = requirement.partition("@")[2].split(" ;")[0].strip()
        if url and not any(pin.endswith(url) and ".whl" in url for pin in base.pins):
            raise CannotJudge(
                "requirement-not-met",
                f"The patch changes dependencies, and {requirement} is not a wheel from the index.",
                "Merge the change of dependencies on its own first.",
            )

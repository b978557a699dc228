"""Turns what a project needs into an environment of pinned versions that is known to install."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, canonicalize_version
from packaging.version import Version

from patchgate.containers.environment.cache import cache_path, load_or_compute
from patchgate.containers.environment.needs import Needs
from patchgate.containers.environment.needs.locks import choose_pytest_by_age
from patchgate.containers.environment.retries import pin_as_of
from patchgate.containers.environment.substitutes import (
    apply_substitutes,
    describe_departures,
    find_substitutes,
    free_test_tools,
    is_test_tool,
    list_left_out,
    list_unbuilt,
    read_name,
)
from patchgate.containers.environment.uv import Uv
from patchgate.containers.sandbox import Environment, Leeway
from patchgate.core.digest import digest_of
from patchgate.core.errors import CannotJudge

# Raise this when installed environments change their layout, so that no old one is used.
LAYOUT_VERSION = 1
MAX_RETRIES = 10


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
    source_pins: list[str]
    substitutes: dict[str, str]


def resolve_environment(
    blank: Environment,
    needs: Needs,
    extra: Sequence[str],
    base: Environment | None,
    leeway: Leeway,
    open_installer: OpenInstaller,
) -> Environment:
    """Pin and install what the project needs, and return the finished environment.

    `blank` has only the sandbox's own fields, with the interpreter or image as its key. With a
    `base`, the needs are a candidate's. So that no code of its choosing runs with a network, it
    gets only wheels, and the releases that the base has built from source. The result is cached by
    its inputs, so a later check does not ask the index.
    """
    blank = blank.model_copy(update={"wheels_only": base is not None})
    resolver = _Resolver(blank, needs, extra, base, leeway)

    def pin_and_install() -> _Pinned:
        with open_installer(blank) as installer:
            return resolver.find_what_installs(installer)

    path = _resolution_path(blank.key, resolver.list_inputs())
    resolved = blank.model_copy(update=load_or_compute(path, pin_and_install))
    if base is not None:
        _require_newly_locked(needs.locked, base, resolved, extra)
    # A version that the operator names is no departure.
    overruled = set(map(read_name, extra))
    locked = [pin for pin in needs.locked if read_name(pin) not in overruled]
    departures = describe_departures(resolved.substitutes, locked, resolved.pins)
    if leeway.as_of:
        departures.append(f"the newest releases did not work, so it has those of {leeway.as_of}")
    return resolved.model_copy(update={"locked": needs.locked, "departures": departures})


class _Resolver:
    """Tries the declared requirements first, and gives way one step at a time."""

    def __init__(
        self,
        blank: Environment,
        needs: Needs,
        extra: Sequence[str],
        base: Environment | None,
        leeway: Leeway,
    ) -> None:
        self._blank, self._needs, self._extra, self._base = blank, needs, extra, base
        self._as_of = leeway.as_of
        self._declared = needs.requirements(extra)
        self._newly_locked = [pin for pin in needs.locked if base and pin not in base.locked]
        self._locked = needs.locked
        self._substitutes: dict[str, str] = {}
        self._unbuilt: set[str] = set()
        by_age = choose_pytest_by_age(needs.newest_python, leeway.written, blank.python)
        self._usual = [] if leeway.frees_pytest else by_age
        if base:
            _refuse_new_urls([*self._declared, *needs.build], base)
            self._substitutes, self._usual = base.substitutes, base.pins
            if base.departures:
                self._locked = self._newly_locked
        elif leeway.frees_tools:
            self._substitutes = free_test_tools(needs)
            self._locked = [pin for pin in needs.locked if not is_test_tool(pin)]

    def list_inputs(self) -> list[object]:
        """Return all that the result depends on, but for the index."""
        needs = self._needs
        declared = [self._declared, needs.tests, needs.build, needs.own_names]
        preferred = [self._usual, self._locked, self._newly_locked, str(self._as_of)]
        return [declared, preferred, self._substitutes, self._base and self._base.key]

    def find_what_installs(self, installer: Installer) -> _Pinned:
        if source_pins := self._find_source_pins(installer.uv):
            # The patch may rule out one of these releases, and ask for one that has a wheel.
            try:
                return self._pin_and_install(installer, source_pins)
            except CannotJudge as error:
                if error.slug != "requirement-not-met":
                    raise
        for _ in range(MAX_RETRIES):
            try:
                return self._pin_and_install(installer)
            except CannotJudge as error:
                # A version that never existed is a mistake, which must be reported.
                if error.slug != "requirement-not-met" or "there is no version of" in error.cause:
                    raise
                if not (
                    self._pass_over_unbuilt(error)
                    or self._drop_old_pins()
                    or self._replace_culprit(error, installer.uv)
                ):
                    raise
        return self._pin_and_install(installer)

    def _find_source_pins(self, uv: Uv) -> list[str]:
        """Return the base's pins that have no wheel, unless the patch locks another version."""
        relocked = set(map(read_name, self._newly_locked))
        pins = self._base.pins if self._base else []
        return uv.find_without_wheels([pin for pin in pins if read_name(pin) not in relocked])

    def _pass_over_unbuilt(self, error: CannotJudge) -> bool:
        """A release of the base's day may not build on this Python. Tell if this is a new one."""
        unbuilt = set(list_unbuilt(error.cause)) - self._unbuilt if self._as_of else set()
        self._unbuilt |= unbuilt
        return bool(unbuilt)

    def _drop_old_pins(self) -> bool:
        """Old pins often predate this Python, and newer versions will do. Tell if any were left."""
        before = (self._substitutes, self._locked)
        self._substitutes = free_test_tools(self._needs) | self._substitutes
        self._locked = self._newly_locked
        return before != (self._substitutes, self._locked)

    def _replace_culprit(self, error: CannotJudge, uv: Uv) -> bool:
        """Tell whether there was a new substitute to try. A candidate gets none of its own."""
        if self._base:
            return False

        def list_essential_pins() -> list[str]:
            lines = replace(self._needs, tests=[]).requirements(self._extra)
            lines = apply_substitutes(lines, self._substitutes, self._extra)
            return uv.pin(lines, [], self._needs.own_names)

        before = self._substitutes
        self._substitutes = before | find_substitutes(error.cause, self._needs, list_essential_pins)
        return self._substitutes != before

    def _pin_and_install(self, installer: Installer, source_pins: Sequence[str] = ()) -> _Pinned:
        blank, needs, uv = self._blank, self._needs, installer.uv
        lines = apply_substitutes(self._declared, self._substitutes, self._extra)
        without = [*needs.own_names, *list_left_out(self._substitutes)]
        usual, usual_for_build = self._usual, self._base.build_pins if self._base else []
        if self._as_of:
            of_the_day = pin_as_of(uv, lines, self._as_of, blank.python, without)
            usual = [*usual, *(pin for pin in of_the_day if read_name(pin) not in self._unbuilt)]
            usual_for_build = pin_as_of(uv, needs.build, self._as_of, blank.python)
        preferred = {pin.partition("==")[0]: pin for pin in (*usual, *self._locked)}
        pins = uv.pin(lines, list(preferred.values()), without, source_pins=source_pins)
        build_pins = uv.pin(needs.build, usual_for_build)
        key = digest_of(LAYOUT_VERSION, blank.key, pins, build_pins, blank.wheels_only)
        pinned: _Pinned = {
            "key": key,
            "pins": pins,
            "build_pins": build_pins,
            "source_pins": [pin for pin in source_pins if pin in pins],
            "substitutes": self._substitutes,
        }
        installer.install(blank.model_copy(update=pinned))
        return pinned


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
        # The gates need test tools that suit this Python, so an old one gives way, as on the base.
        if is_test_tool(pin) and Version(pin.partition("==")[2]) < Version(installed[name]):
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

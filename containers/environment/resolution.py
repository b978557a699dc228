"""From what a project needs to an environment that is known to install."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, canonicalize_version

from patchgate.containers.environment.cache import cache_path, remembered
from patchgate.containers.environment.needs import Needs
from patchgate.containers.environment.uv import Uv
from patchgate.containers.sandbox import Environment
from patchgate.core.digest import digest_of
from patchgate.core.errors import CannotJudge

LAYOUT_VERSION = 1


@dataclass(frozen=True)
class Workshop:
    """Where a sandbox pins and installs dependencies."""

    uv: Uv
    install: Callable[[Environment], object]


OpenWorkshop = Callable[[Environment], AbstractContextManager[Workshop]]


@dataclass(frozen=True)
class Resolver:
    blank: Environment
    """The sandbox's own fields, with the interpreter or image as the key."""
    open_workshop: OpenWorkshop

    def resolve(self, needs: Needs, extra: Sequence[str], base: Environment | None) -> Environment:
        """Remembered by its inputs, so that a warm check asks no index."""
        blank = self.blank.model_copy(update={"wheels_only": base is not None})
        strict, loose = needs.requirements(extra), needs.requirements(extra, loose=True)
        if base is not None:
            _refuse_new_urls([*strict, *needs.build], base)
        newly_locked = [pin for pin in needs.locked if base and pin not in base.locked]
        asked = (
            strict,
            loose,
            needs.build,
            needs.locked,
            needs.own_names,
            needs.of_its_time(blank.python),
        )
        inputs = digest_of(LAYOUT_VERSION, blank.key, asked, base and base.key, newly_locked)

        def first_that_installs() -> dict[str, object]:
            with self.open_workshop(blank) as workshop:
                try:
                    return self._attempt(workshop, blank, needs, strict, needs.locked, base)
                except CannotJudge as error:
                    # Old pins often predate this Python. One that never existed is a mistake.
                    mistaken = "there is no version of" in error.cause
                    nothing_to_free = strict == loose and not needs.locked
                    if error.slug != "requirement-not-met" or mistaken or nothing_to_free:
                        raise
                    return self._attempt(workshop, blank, needs, loose, newly_locked, base)

        path = cache_path("resolutions", f"{inputs[:32]}.json")
        resolved = blank.model_copy(update=remembered(path, first_that_installs))
        if base is not None:
            _require_newly_locked(needs.locked, base, resolved, extra)
        return resolved.model_copy(update={"locked": needs.locked})

    def _attempt(
        self,
        workshop: Workshop,
        blank: Environment,
        needs: Needs,
        requirements: list[str],
        locked: list[str],
        base: Environment | None,
    ) -> dict[str, object]:
        usual = base.pins if base else needs.of_its_time(blank.python)
        kept = {pin.partition("==")[0]: pin for pin in (*usual, *locked)}
        pins = workshop.uv.pin(requirements, list(kept.values()), without=needs.own_names)
        build_pins = workshop.uv.pin(needs.build, base.build_pins if base else [])
        key = digest_of(LAYOUT_VERSION, blank.key, pins, build_pins, blank.wheels_only)
        pinned = {"key": key, "pins": pins, "build_pins": build_pins}
        workshop.install(blank.model_copy(update=pinned))
        return {**pinned}


def add_tools(
    environment: Environment, requirements: Sequence[str], open_workshop: OpenWorkshop
) -> Environment:
    def pin() -> list[str]:
        with open_workshop(environment) as workshop:
            return workshop.uv.pin(requirements, [])

    if not requirements:
        return environment
    inputs = digest_of(LAYOUT_VERSION, environment.key, sorted(requirements))
    pins = remembered(cache_path("resolutions", f"{inputs[:32]}.json"), pin)
    key = digest_of(environment.key, pins)
    return environment.model_copy(update={"key": key, "tool_pins": pins})


def _require_newly_locked(
    locked: list[str], base: Environment, resolved: Environment, extra: Sequence[str]
) -> None:
    """A patch that moves a locked version cannot be judged with another version in its place."""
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
    for requirement in requirements:
        url = requirement.partition("@")[2].split(" ;")[0].strip()
        if url and not any(pin.endswith(url) and ".whl" in url for pin in base.pins):
            raise CannotJudge(
                "requirement-not-met",
                f"The patch changes dependencies, and {requirement} is not a wheel from the index.",
                "Merge the change of dependencies on its own first.",
            )

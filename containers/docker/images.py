"""Finds the base image, and holds it by digest."""

import time

from docker.errors import DockerException, ImageNotFound

from patchgate.containers.docker.engine import (
    ENGINE_ERRORS,
    Engine,
    helper_failures,
    reason,
    reporting,
)
from patchgate.containers.environment.cache import cache_path, keep, recall
from patchgate.containers.environment.pythons import fits, version_range
from patchgate.core.digest import digest_of
from patchgate.core.errors import CannotJudge

DEFAULT_PYTHONS = ("3.12", "3.13", "3.11", "3.14", "3.10", "3.9")
"""In order of preference: the widest choice of wheels first."""
RETRY_PULL_SECONDS = 3600


def default_image(setting: str | None, requires: str, with_git: bool = False) -> str:
    variant = "" if with_git else "-slim"
    if setting and version_range(setting):
        return f"python:{setting}{variant}"
    suitable = (version for version in DEFAULT_PYTHONS if fits(f"{version}.99", requires))
    return f"python:{next(suitable, DEFAULT_PYTHONS[0])}{variant}"


def pinned(engine: Engine, name: str, *, insist: bool = True) -> str:
    """A default image keeps the digest it had on first use, wherever its tag has moved since."""
    path = cache_path("images", f"{name.replace(':', '-')}.json")
    reference = obtain(engine, first := recall(path) or name, insist=insist)
    if first == name:
        keep(path, reference)
    return reference


def obtain(engine: Engine, name: str, *, insist: bool = True) -> str:
    """The image's digest, after pulling it if need be. Without `insist`, a pull that failed a
    short while ago is not tried again."""
    if reference := reference_of(engine, name):
        return reference
    if name.startswith("sha256:"):
        raise _unavailable(
            name, "it was made without a registry, on another machine or since removed"
        )
    failure = cache_path("images", f"failed-{digest_of(name)[:16]}.json")
    when, why = recall(failure) or (0, "")
    if insist or time.time() - when > RETRY_PULL_SECONDS:
        why = _pull(engine, name)
        if reference := reference_of(engine, name):
            return reference
        keep(failure, [time.time(), why])
    raise _unavailable(name, why)


def require_pullable(engine: Engine, name: str) -> None:
    """Asks its registry for the manifest alone."""
    try:
        engine.inspect_distribution(name)
    except ENGINE_ERRORS as error:
        raise _unavailable(name, reason(error) + helper_failures(engine)) from None


def _pull(engine: Engine, name: str) -> str:
    """Returns what went wrong, if anything did."""
    try:
        for event in engine.pull(name, stream=True, decode=True):
            if "error" in event:
                raise DockerException(event["error"])
    except ENGINE_ERRORS as error:
        return reason(error) + helper_failures(engine)
    return ""


def reference_of(engine: Engine, name: str) -> str | None:
    with reporting(f"Docker could not look up the image {name}"):
        try:
            image = engine.inspect_image(name)
        except ImageNotFound:
            return None
    # An imported image has an id but no digest.
    return name if "@" in name else min(image.get("RepoDigests") or [image["Id"]])


def _unavailable(name: str, why: str) -> CannotJudge:
    return CannotJudge(
        "image-unavailable",
        f"The image {name} is not here and cannot be pulled: {why}.",
        "Pull it, or name another with --image (see docs/sandboxes.md).",
    )

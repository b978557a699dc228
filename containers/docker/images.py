"""Finds the base image, and holds it by digest."""

import time

from docker.errors import DockerException, ImageNotFound

from patchgate.containers.docker.engine import (
    ENGINE_ERRORS,
    Engine,
    as_outage,
    describe_error,
    describe_helper_failures,
)
from patchgate.containers.environment.cache import cache_path, load_json, save_json
from patchgate.containers.environment.pythons import fits, version_range
from patchgate.core.digest import digest_of
from patchgate.core.errors import CannotJudge

DEFAULT_PYTHONS = ("3.12", "3.13", "3.11", "3.14", "3.10", "3.9")
"""They are in order of preference, with the widest choice of wheels first."""
RETRY_PULL_SECONDS = 3600


def default_image(setting: str | None, requires: str, with_git: bool = False) -> str:
    variant = "" if with_git else "-slim"
    if setting and version_range(setting):
        return f"python:{setting}{variant}"
    suitable = (version for version in DEFAULT_PYTHONS if fits(f"{version}.99", requires))
    return f"python:{next(suitable, DEFAULT_PYTHONS[0])}{variant}"


def obtain_default(engine: Engine, name: str, *, insist: bool = True) -> str:
    """Return the digest that a default image had on first use, wherever its tag has moved since."""
    path = cache_path("images", f"{name.replace(':', '-')}.json")
    wanted = load_json(path) or name
    reference = obtain(engine, wanted, insist=insist)
    if wanted == name:
        save_json(path, reference)
    return reference


def obtain(engine: Engine, name: str, *, insist: bool = True) -> str:
    """Return the image's digest, after pulling it if need be.

    Without `insist`, a pull that failed a short while ago is not tried again.
    """
    if reference := find_reference(engine, name):
        return reference
    if name.startswith("sha256:"):
        raise _explain_unavailable(
            name, "it was made without a registry, on another machine or since removed"
        )
    failure = cache_path("images", f"failed-{digest_of(name)[:16]}.json")
    when, why = load_json(failure) or (0, "")
    if insist or time.time() - when > RETRY_PULL_SECONDS:
        why = _pull(engine, name)
        if reference := find_reference(engine, name):
            return reference
        save_json(failure, [time.time(), why])
    raise _explain_unavailable(name, why)


def require_pullable(engine: Engine, name: str) -> None:
    """Raise unless the registry has the image. Only its manifest is fetched."""
    try:
        engine.inspect_distribution(name)
    except ENGINE_ERRORS as error:
        raise _explain_unavailable(
            name, describe_error(error) + describe_helper_failures(engine)
        ) from None


def _pull(engine: Engine, name: str) -> str:
    """Pull the image, and return what went wrong, if anything did."""
    try:
        for event in engine.pull(name, stream=True, decode=True):
            if "error" in event:
                raise DockerException(event["error"])
    except ENGINE_ERRORS as error:
        return describe_error(error) + describe_helper_failures(engine)
    return ""


def find_reference(engine: Engine, name: str) -> str | None:
    """Return the digest or id of an image that the engine has, or None if it lacks it."""
    with as_outage(f"Docker could not look up the image {name}"):
        try:
            image = engine.inspect_image(name)
        except ImageNotFound:
            return None
    # An imported image has an id but no digest.
    return name if "@" in name else min(image.get("RepoDigests") or [image["Id"]])


def _explain_unavailable(name: str, why: str) -> CannotJudge:
    return CannotJudge(
        "image-unavailable",
        f"The image {name} is not here and cannot be pulled: {why}.",
        "Pull it, or name another with --image (see docs/reference/environments.md).",
    )

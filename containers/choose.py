"""Chooses between the Docker sandbox and the local one."""

import logging
from collections.abc import Sequence

from packaging.requirements import InvalidRequirement, Requirement

from patchgate.containers.local import LocalSandbox
from patchgate.containers.local.bubblewrap import Unusable, try_bubblewrap
from patchgate.containers.sandbox import Sandbox, StoredContext
from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.settings.schema import Settings

log = logging.getLogger(__name__)

BARE_ON_REQUEST = "Only for a patch that you trust, --sandbox local runs it without isolation."


def choose_sandbox(
    choice: str,
    settings: Settings,
    extra_requirements: Sequence[str],
    image: str | None = None,
    context: StoredContext | None = None,
    must_isolate: bool = False,
) -> tuple[Sandbox, str | None]:
    """Return the sandbox, and the reason if `auto` could not use Docker.

    `choice` is auto, docker or local. `must_isolate` is for the later stages of a run in which auto
    has chosen the local sandbox, so that they never go on without bubblewrap.
    """
    check_requirements([*settings.environment.requirements, *extra_requirements])
    if choice == "local":
        return LocalSandbox(settings.environment, extra_requirements, must_isolate), None
    from patchgate.containers.docker import DockerSandbox  # The SDK is slow to import.

    docker = DockerSandbox(settings.environment, extra_requirements, image, context)
    if choice == "docker":
        return docker, None
    try:
        docker.require_usable()
    except CannotJudge as no_docker:
        if isinstance(bubblewrap := try_bubblewrap(), Unusable):
            raise _explain_no_isolation(no_docker, bubblewrap) from None
        note = f"{no_docker.cause} Using the local sandbox instead, inside bubblewrap."
        log.warning(note)
        return LocalSandbox(settings.environment, extra_requirements, must_isolate=True), note
    log.info("Using the Docker sandbox.")
    return docker, None


def _explain_no_isolation(no_docker: CannotJudge, bubblewrap: Unusable) -> CannotJudge:
    causes = ["No sandbox can isolate project code, so none was run.", no_docker.cause]
    remedies = [f"Make one of them work. {no_docker.remedy}", bubblewrap.remedy, BARE_ON_REQUEST]
    return CannotJudge(
        "no-isolation", "\n".join([*causes, bubblewrap.cause]), "\n".join(filter(None, remedies))
    )


def check_requirements(lines: Sequence[str]) -> None:
    for line in lines:
        try:
            Requirement(line)
        except InvalidRequirement:
            raise UsageError(
                "bad-requirement",
                f"{line!r}, from an option or environment.requirements, is not a requirement.",
                "Give a package's name, with versions if need be, such as 'pytest<9'.",
            ) from None

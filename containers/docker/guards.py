"""The limits that an engine may be unable to enforce, as when it is rootless on cgroup v1."""

from collections.abc import Collection
from typing import NamedTuple

from patchgate.containers.docker.engine import Engine, reporting
from patchgate.core.errors import CannotJudge


class Guard(NamedTuple):
    name: str
    """As the report lists it."""
    info_key: str
    """Where the engine's description of itself says whether it has this one."""
    warning: str
    """What the engine calls it when it creates a container without it."""


MEMORY = Guard("a hard limit on total memory", "MemoryLimit", "memory limit capabilities")
GUARDS = (
    MEMORY,
    Guard("a limit on swap", "SwapLimit", "swap limit capabilities"),
    Guard("a limit on processes", "PidsLimit", "pids limit capabilities"),
)


def find_missing_guards(engine: Engine) -> list[str]:
    with reporting("Docker did not answer"):
        info = engine.info()
    return [guard.name for guard in GUARDS if not info.get(guard.info_key)]


def require_guards(
    admitted: Collection[str], missing: Collection[str], warnings: Collection[str]
) -> None:
    """Raises if a container would lack a guard that the run's report does not admit it lacks."""
    for guard in GUARDS:
        said = [warning for warning in warnings if guard.warning in warning.lower()]
        if guard.name not in admitted and (said or guard.name in missing):
            raise CannotJudge(
                "isolation-lost",
                " ".join([f"This run counts on {guard.name}, which this engine lacks.", *said]),
                "Give every worker's engine the same limits (see `docker info`), or start a new "
                "run on this machine.",
            )

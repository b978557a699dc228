"""The limits that an engine may be unable to enforce, as when it is rootless on cgroup v1."""

from collections.abc import Collection
from typing import NamedTuple

from patchgate.containers.docker.engine import Engine, as_outage
from patchgate.core.errors import CannotJudge


class EngineLimit(NamedTuple):
    name: str
    """The words in which the report lists it."""
    info_key: str
    """The key in `docker info` that says whether the engine has it."""
    warning: str
    """The words in which the engine warns that it created a container without it."""


MEMORY = EngineLimit("a hard limit on total memory", "MemoryLimit", "memory limit capabilities")
ENGINE_LIMITS = (
    MEMORY,
    EngineLimit("a limit on swap", "SwapLimit", "swap limit capabilities"),
    EngineLimit("a limit on processes", "PidsLimit", "pids limit capabilities"),
)


def find_missing_limits(engine: Engine) -> list[str]:
    with as_outage("Docker did not answer"):
        info = engine.info()
    return [limit.name for limit in ENGINE_LIMITS if not info.get(limit.info_key)]


def require_limits(
    admitted: Collection[str], missing: Collection[str], warnings: Collection[str]
) -> None:
    """Raise if a container would lack a limit, unless the report already admits that it does."""
    for limit in ENGINE_LIMITS:
        mentions = [warning for warning in warnings if limit.warning in warning.lower()]
        if limit.name not in admitted and (mentions or limit.name in missing):
            raise CannotJudge(
                "isolation-lost",
                " ".join([f"This run counts on {limit.name}, which this engine lacks.", *mentions]),
                "Give every worker's engine the same limits (see `docker info`), or start a new "
                "run on this machine.",
            )

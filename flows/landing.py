"""The flow that lands a change. A refusal fails the run, with the reason as its message."""

from contextvars import ContextVar
from dataclasses import asdict
from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from patchgate.core.text import clipped
from patchgate.flows.approval import ask_in_prefect
from patchgate.flows.crew import TaskCrew
from patchgate.tasks.land.approval import Ask
from patchgate.tasks.land.request import Landing
from patchgate.tasks.land.steps import land

asker: ContextVar[Ask] = ContextVar("asker", default=ask_in_prefect)


def _run_name() -> str:
    landing = Landing.model_validate(flow_run.get_parameters()["landing"])
    return f"{clipped(landing.title, 180)} ({landing.run[:8]})"


@flow(name="patchgate-land", flow_run_name=_run_name, result_serializer="json")
def land_flow(landing: Landing) -> dict[str, Any]:
    """Create a branch, a commit and a pull request, each once a person has approved it."""
    return asdict(land(landing, asker.get(), TaskCrew(1).run))

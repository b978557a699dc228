"""The flow of `patchgate land`.

    look at the forge -> look at the branch -> write the branch, the commit, the pull request

A person approves each write. A refusal fails the flow run, with the reason as its message.
"""

from contextvars import ContextVar
from dataclasses import asdict
from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from patchgate.core.text import clip
from patchgate.flows.support.approval import ask_in_prefect
from patchgate.flows.support.hiding import hiding_credentials
from patchgate.flows.support.stages import (
    after,
    announce_flow_run,
    as_is,
    get_result,
    run_now,
    stage,
)
from patchgate.tasks.land.approval import Ask
from patchgate.tasks.land.request import Landing
from patchgate.tasks.land.steps import ApprovedWrite, LandingSteps, Written, open_landing

asker: ContextVar[Ask] = ContextVar("asker", default=ask_in_prefect)
"""How a person is asked for approval. By default, the flow run pauses."""


def _name_run() -> str:
    landing = Landing.model_validate(flow_run.get_parameters()["landing"])
    return f"{clip(landing.title, 180)} ({landing.run[:8]})"


@flow(name="patchgate-land", flow_run_name=_name_run, result_serializer="json")
def land_flow(landing: Landing) -> dict[str, Any]:
    """Create a branch, a commit and a pull request, each once a person has approved it."""
    announce_flow_run()
    with hiding_credentials(), open_landing(landing, asker.get()) as steps:
        allowed = run_now(look_at_forge, as_is(steps))
        get_result(allowed)
        latest = run_now(look_at_branch, as_is(steps), wait_for=after(allowed))
        while (written := get_result(latest)) < Written.PULL:
            write = steps.get_approval(written)
            latest = run_now(write_to_forge, as_is(steps), as_is(write), wait_for=after(latest))
    assert steps.pull
    return asdict(steps.pull)


@stage("look at the forge")
def look_at_forge(steps: LandingSteps) -> None:
    """Fail early if the forge would refuse this change."""
    steps.forge.require_writable(steps.change)


@stage("look at the branch")
def look_at_branch(steps: LandingSteps) -> Written:
    """Find out how far an earlier attempt got."""
    return steps.written()


@stage("write the {write.name}")
def write_to_forge(steps: LandingSteps, write: ApprovedWrite) -> Written:
    """Make one approved write, unless the forge shows that it has been made."""
    return steps.advance(write)

"""The one place where a stage becomes a Prefect task."""

from collections.abc import Callable
from typing import Any, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun

from ..core.errors import Outage
from ..core.interrupt import stop_if_interrupted
from ..core.text import clipped
from .progress import progress

T = TypeVar("T")
RETRY_SECONDS = [2.0, 8.0, 20.0]


def as_task(name: str, stage: Callable[..., T], /, *arguments: Any) -> T:
    """Run a stage as a task run with this name: "fix.diff: suite" is a run of the task "suite"."""
    stop_if_interrupted()
    progress.get().stage(name)
    retrying = named_task(name.rpartition(": ")[2], name, stage).with_options(
        retries=len(RETRY_SECONDS), retry_delay_seconds=RETRY_SECONDS, retry_condition_fn=_is_outage
    )
    return retrying(*arguments)


def named_task(kind: str, name: str, function: Callable[..., T]) -> Task[..., T]:
    return task(
        name=kind,
        # Prefect would treat a string as a template, and a patch's name may hold braces.
        task_run_name=lambda: clipped(name, 200),
        # Reuse is the store's job. It knows what evidence depends on, and never keeps a verdict.
        cache_policy=NO_CACHE,
        result_serializer="json",
    )(function)


def _is_outage(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, Outage)

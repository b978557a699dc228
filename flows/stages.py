"""The one place where a stage becomes a Prefect task."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Generic, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.runtime.task_run import get_parameters

from patchgate.core.errors import Outage
from patchgate.core.interrupt import stop_if_interrupted
from patchgate.core.text import clipped
from patchgate.flows.hiding import hiding_credentials
from patchgate.flows.progress import progress

T = TypeVar("T")
RETRY_SECONDS = [2.0, 8.0, 20.0]


class Work(Generic[T]):
    """A task's one parameter. Prefect would search a record or a result for futures, at a cost."""

    def __init__(self, name: str, function: Callable[..., T], arguments: tuple[Any, ...]) -> None:
        self.name = clipped(name, 200)
        self._call = partial(function, *arguments)

    def do(self) -> None:
        self.result = self._call()


def as_task(name: str, stage: Callable[..., T], /, *arguments: Any) -> T:
    """Run a stage as a task run with this name: "fix.diff: suite" is a run of the task "suite"."""
    stop_if_interrupted()
    progress.get().stage(name)
    return run_task(name.rpartition(": ")[2], name, stage, *arguments)


def run_task(kind: str, name: str, function: Callable[..., T], /, *arguments: Any) -> T:
    _task_for(kind)(work := Work(name, function, arguments))
    return work.result


@cache
def _task_for(kind: str) -> Task[[Work[Any]], None]:
    @task(
        name=kind,
        # Prefect would treat a string as a template, and a patch's name may hold braces.
        task_run_name=lambda: get_parameters()["work"].name,
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_is_outage,
        # Reuse is the store's job. It knows what evidence depends on, and never keeps a verdict.
        cache_policy=NO_CACHE,
        result_serializer="json",
    )
    def stage(work: Work[Any]) -> None:
        with hiding_credentials():
            work.do()

    return stage


def _is_outage(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    # The store has done its own waiting.
    return isinstance(state.data, Outage) and state.data.slug != "store-unreachable"

"""How a running job tells its caller what it is doing."""

from contextvars import ContextVar

from patchgate.core.models.report import Refusal, Report


class Progress:
    """Hears of each step, from any thread. This one says nothing, as befits a worker."""

    def stage(self, name: str) -> None: ...

    def flow_run(self, url: str) -> None: ...

    def judged(self, outcome: Report | Refusal, done: int, total: int) -> None: ...


# Not a parameter of the flows, since those travel to the server as JSON.
progress: ContextVar[Progress] = ContextVar("progress", default=Progress())  # noqa: B039
is_watched: ContextVar[bool] = ContextVar("is_watched", default=True)
"""False on a private server, whose artifacts nobody could see."""

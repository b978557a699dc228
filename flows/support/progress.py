"""How a running job tells its caller what it is doing. This module does not import Prefect."""

from contextvars import ContextVar

from patchgate.core.models.report import Refusal, Report


class Progress:
    """Hears of each step, from any thread. This base class ignores them all, as a worker should."""

    def stage(self, name: str) -> None: ...

    def flow_run(self, url: str) -> None: ...

    def judged(self, outcome: Report | Refusal, done: int, total: int) -> None: ...


# These are not parameters of the flows, because parameters travel to the server as JSON.
progress: ContextVar[Progress] = ContextVar("progress", default=Progress())  # noqa: B039
server_has_ui: ContextVar[bool] = ContextVar("server_has_ui", default=True)
"""False on a private server, where a link to the flow run would lead nowhere."""

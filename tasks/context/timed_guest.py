"""Holds every request to a sandbox to the time limit."""

from patchgate.containers.protocol.request import Answer, Request
from patchgate.containers.protocol.testing import RunTestCommand, RunTests
from patchgate.containers.protocol.workspace import (
    AddFiles,
    BuildProject,
    PrepareServices,
    PrepareWorkspace,
)
from patchgate.containers.sandbox import ANSWER_SECONDS, Guest, GuestLost
from patchgate.core.time_limit import TimeLimit


class TimedGuest:
    """A `Guest` that is ended if it is still at work when the limit passes."""

    def __init__(self, guest: Guest, limit: TimeLimit) -> None:
        self._guest = guest
        self._limit = limit

    def call(self, request: Request[Answer], /, *, timeout: float = ANSWER_SECONDS) -> Answer:
        limit = self._limit
        if _is_set_up(request) and not limit.covers_everything:
            return limit.run_set_up(lambda: self._guest.call(request, timeout=timeout))
        left = limit.seconds_left
        if not left:
            raise limit.make_error()
        try:
            return self._guest.call(request, timeout=min(timeout, left))
        except GuestLost as lost:
            if left < timeout and lost.has_timed_out:
                raise limit.make_error() from None
            raise

    def close(self) -> None:
        self._guest.close()


def _is_set_up(request: object) -> bool:
    """Tell whether the request takes as long as the project makes it, whatever patchgate does."""
    if isinstance(request, RunTests):
        return request.plan["select"] is None
    return isinstance(
        request, AddFiles | PrepareWorkspace | PrepareServices | BuildProject | RunTestCommand
    )

"""One line of a diagnosis."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from patchgate.core.errors import PatchgateError

MAX_NAMED = 6


@dataclass(frozen=True)
class Line:
    topic: str
    said: str
    status: Literal["ok", "note", "gap"] = "ok"
    """A gap would leave a check without a verdict. With a note, it would still give one."""
    remedy: str = ""

    def softened(self, consequence: str) -> "Line":
        if self.status != "gap":
            return self
        return replace(self, status="note", said=f"{self.said} {consequence}")


def gap(topic: str, error: PatchgateError) -> Line:
    return Line(topic, error.cause, "gap", error.remedy)


def looked_at(topic: str, look: Callable[[], str]) -> Line:
    try:
        return Line(topic, look())
    except PatchgateError as error:
        return gap(topic, error)


def some(names: list[str]) -> str:
    rest = len(names) - MAX_NAMED
    return ", ".join(names[:MAX_NAMED]) + f" and {rest} more" * (rest > 0)

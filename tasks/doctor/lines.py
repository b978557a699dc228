"""One line of a diagnosis."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from patchgate.core.errors import PatchgateError

MAX_NAMED = 6


@dataclass(frozen=True)
class Diagnosis:
    topic: str
    said: str
    status: Literal["ok", "note", "gap"] = "ok"
    """A gap would leave a check without a verdict. With a note, it would still give one."""
    remedy: str = ""

    def soften(self, consequence: str) -> "Diagnosis":
        """Turn a gap into a note, for a problem that a check can work around."""
        if self.status != "gap":
            return self
        return replace(self, status="note", said=f"{self.said} {consequence}")


def describe_gap(topic: str, error: PatchgateError) -> Diagnosis:
    return Diagnosis(topic, error.cause, "gap", error.remedy)


def diagnose(topic: str, look: Callable[[], str]) -> Diagnosis:
    """Return what `look` says about the topic, or a gap if it raises an error."""
    try:
        return Diagnosis(topic, look())
    except PatchgateError as error:
        return describe_gap(topic, error)


def format_names(names: list[str]) -> str:
    rest = len(names) - MAX_NAMED
    shown = ", ".join(names[:MAX_NAMED])
    return f"{shown} and {rest} more" if rest > 0 else shown

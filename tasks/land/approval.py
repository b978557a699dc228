"""A write, as a person is asked to approve it."""

from collections.abc import Callable
from dataclasses import dataclass

from patchgate.core.digest import digest_of
from patchgate.core.errors import PatchgateError


@dataclass(frozen=True)
class Write:
    heading: str
    shown: str
    """All that it will do. The text is raw: escape it for where it is shown."""
    content: str
    """The digest of the change."""

    @property
    def digest(self) -> str:
        return digest_of(self.heading, self.shown, self.content)[:16]


Ask = Callable[[Write, float], str | None]
"""The digest that a person approved, or None. Raises TimeoutError after so many seconds."""


class NotApproved(PatchgateError):
    exit_code = 1


def require_approval(ask: Ask, write: Write, seconds: float) -> None:
    try:
        approved = ask(write, seconds)
        how = "was refused" if approved is None else "is not the write whose digest was approved"
    except TimeoutError:
        approved, how = None, f"got no answer within {seconds:g} s"
    if approved != write.digest:
        raise NotApproved(
            "not-approved",
            f'"{write.heading}" {how}, so neither it nor anything after it was written.',
            "The same command takes up from this step.",
        )

"""Errors that a user reads. Each slug is a heading in docs/reference/errors.md."""

from patchgate.core.credentials import mask_credentials


class PatchgateError(Exception):
    """An error for users. It names the cause and the next step."""

    exit_code = 3

    def __init__(self, slug: str, cause: str, remedy: str) -> None:
        # Any error may quote an address, and may end up in a report that is published.
        cause, remedy = mask_credentials(cause), mask_credentials(remedy)
        super().__init__(slug, cause, remedy)
        self.slug = slug
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"error[{self.slug}]: {self.cause}\n{self.remedy}"


class UsageError(PatchgateError):
    """The command line, the settings or an input file is wrong."""

    exit_code = 2


class CannotJudge(PatchgateError):
    """Something other than the patch stands in the way. This is never stored as evidence."""


class Outage(CannotJudge):
    """A service did not answer, so trying again may help."""

"""Turns a bug in patchgate into a traceback for the log and one clear message for the user."""

import tempfile
import traceback
from datetime import UTC, datetime

from patchgate.core.errors import CannotJudge, PatchgateError
from patchgate.core.folders import cache_folder
from patchgate.core.redaction import redact


def as_user_error(error: Exception) -> PatchgateError:
    """Return the error if it was written for users. Otherwise log it, and point to the log."""
    if isinstance(error, PatchgateError):
        return error
    summary = redact("".join(traceback.format_exception_only(error))).strip().splitlines()[0][:300]
    return CannotJudge(
        "internal-fault",
        f"patchgate failed, which says nothing about the patch: {summary}",
        _write_log(error),
    )


def _write_log(error: Exception) -> str:
    """Write the traceback to a file, and return the next step for the user."""
    folder = cache_folder() / "logs"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor, path = tempfile.mkstemp(".log", f"{datetime.now(UTC):%Y%m%d-%H%M%S}-", folder)
        with open(descriptor, "w", encoding="utf-8", errors="backslashreplace") as log:
            log.write(redact("".join(traceback.format_exception(error))))
    except OSError as failure:
        return f"Please report this. No log could be written in {folder}: {failure.strerror}."
    return f"Please report this, with the log {path}"

"""Keeps credentials out of Prefect's states and logs, which quote exceptions as they are."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from patchgate.core.errors import PatchgateError
from patchgate.core.faults import as_user_error
from patchgate.core.redaction import redact

RUN_LOGGERS = ("prefect.flow_runs", "prefect.task_runs")


@contextmanager
def hiding_credentials() -> Iterator[None]:
    """Wrap the body of a flow or a task. A fault that quotes a credential is raised without it."""
    for name in RUN_LOGGERS:
        logging.getLogger(name).addFilter(_redact_record)
    try:
        yield
    except PatchgateError:
        raise
    except Exception as fault:
        if redact(str(fault)) == str(fault):
            raise
        raise as_user_error(fault) from None


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), ()
    if record.exc_info:
        # A traceback also shows the errors that led to this one, which nothing has redacted.
        trace = "".join(traceback.format_exception(*record.exc_info))
        record.msg, record.exc_info = f"{record.msg}\n{redact(trace).rstrip()}", None
    return True

"""Reads what an exception tells the code that catches it.

A witness's script may carry this file.
"""

from __future__ import annotations

import dis
import functools
import types
from typing import Any, NoReturn

RAISE = dis.opmap["RAISE_VARARGS"]
# The interpreter fills in the other attributes of built-in exceptions, for its own tracebacks.
BUILT_IN_ATTRIBUTES = ("errno", "filename", "filename2", "value", "lineno", "offset", "exceptions")
# A view raises these through a helper, such as `abort` or `get_object_or_404`.
HTTP_ANSWERS = ("django.http.response.Http404", "werkzeug.exceptions.HTTPException")


class ProcessEnded(BaseException):
    """Stands for a call of `os._exit`, which would leave nobody to report the status."""


def end_process(status: int) -> NoReturn:
    raise ProcessEnded(status % 256)


def public_name(kind: type) -> str:
    """Callers catch and filter by public name, so a private subclass is its public parent."""
    return next(owner.__name__ for owner in kind.__mro__ if not owner.__name__.startswith("_"))


def exit_status(error: BaseException) -> int | None:
    """Return the status that a shell would see, or None if this is not a request to exit."""
    if isinstance(error, SystemExit):
        code = error.code
    elif isinstance(error, ProcessEnded):
        code = error.args[0]
    elif _is_click_exit(type(error)):
        code = getattr(error, "exit_code", 0)
    else:
        return None
    if code is None:
        return 0
    return int(code) % 256 if isinstance(code, int) else 1


@functools.cache
def _is_click_exit(kind: type) -> bool:
    return any(
        owner.__name__ == "Exit" and owner.__module__.partition(".")[0] in ("click", "typer")
        for owner in kind.__mro__
    )


@functools.cache
def _is_http_answer(kind: type) -> bool:
    return any(f"{owner.__module__}.{owner.__name__}" in HTTP_ANSWERS for owner in kind.__mro__)


def error_name(error: BaseException) -> str:
    status = exit_status(error)
    if status is None:
        return public_name(type(error))
    return f"os._exit({status})" if isinstance(error, ProcessEnded) else f"SystemExit({status})"


def error_message(error: BaseException) -> str:
    if exit_status(error) is not None:
        code = getattr(error, "code", None)
        return "" if code is None or isinstance(code, int) else str(code)
    try:
        return str(error)
    except Exception:
        return ""


def is_deliberate(error: BaseException, root: str) -> bool:
    """Tell whether it is an exit, a view's answer, or from a `raise` in a file under `root`."""
    if exit_status(error) is not None or _is_http_answer(type(error)):
        return True
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace is None:
        return False
    code = trace.tb_frame.f_code
    return code.co_filename.startswith(root) and code.co_code[trace.tb_lasti] == RAISE


def error_attributes(error: BaseException) -> types.SimpleNamespace | None:
    """Return the public data on the error and its class, or None if it has only a message."""
    if exit_status(error) is not None:
        # The status and the message are compared apart, but a project's own class may hold more.
        own = vars(error).items() if isinstance(error, SystemExit) else ()
        data = {name: value for name, value in own if name != "code" and not name.startswith("_")}
        return types.SimpleNamespace(**{**data, "args": ()}) if data else None
    found: dict[str, Any] = {}
    for name in (*_class_attributes(type(error)), *vars(error)):
        if not name.startswith("_"):
            try:
                value = getattr(error, name)
            except Exception:
                continue
            is_unset = value is None and name in BUILT_IN_ATTRIBUTES and name not in vars(error)
            if not is_unset and not callable(value):
                found[name] = value
    if not found and all(type(part) is str for part in error.args) and len(error.args) <= 1:
        return None
    return types.SimpleNamespace(**{**found, "args": error.args})


@functools.cache
def _class_attributes(kind: type) -> list[str]:
    return [
        name
        for owner in kind.__mro__
        for name in vars(owner)
        if not name.startswith("_")
        and (owner.__module__ != "builtins" or name in BUILT_IN_ATTRIBUTES)
    ]

"""Says how to read the values of libraries whose repr does not show just what matters.

A data frame's repr skips the rows in the middle, and a response's has no body. A witness's script
may carry this file.
"""

from __future__ import annotations

import functools

FRAME_INDEX = "index.tolist()"
# For each class, by its package and name, the expressions that follow `value.` to read its parts.
PARTS = {
    # Its other fields, such as the device and the times, belong to the sandbox.
    ("os", "stat_result"): ("st_mode", "st_size"),
    ("pandas", "DataFrame"): ("to_dict('list')", FRAME_INDEX, "dtypes.astype(str).tolist()"),
    ("pandas", "Series"): ("tolist()", FRAME_INDEX, "dtype.name", "name"),
    ("polars", "DataFrame"): ("rows()", "columns", "dtypes"),
    ("polars", "Series"): ("to_list()", "dtype", "name"),
    ("django", "HttpResponse"): ("status_code", "content", "get('Location')"),
    ("click", "Result"): ("exit_code", "output"),
    ("httpx", "Response"): ("status_code", "content"),
    ("werkzeug", "TestResponse"): ("status_code", "get_data()", "location"),
    ("werkzeug", "Response"): ("status_code", "response", "location"),
    ("starlette", "Response"): ("status_code", "body"),
}


@functools.cache
def list_library_parts(kind: type) -> tuple[str, ...]:
    """Return nothing for any other class."""
    keys = ((str(owner.__module__).partition(".")[0], owner.__name__) for owner in kind.__mro__)
    return next((PARTS[key] for key in keys if key in PARTS), ())


def read_library_part(value: object, part: str) -> object:
    return eval(f"value.{part}", {"value": value})

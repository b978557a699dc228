"""Reads a list of objects, from JSON Lines or from JSON."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from .errors import UsageError
from .handwritten import decode


class Record(NamedTuple):
    place: str
    """Such as `line 3`."""
    fields: dict[str, Any]
    fault: str = ""

    def first(self, *names: str) -> Any:
        return next((self.fields[name] for name in names if name in self.fields), None)


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        cause, remedy = error.strerror, "Check the path."
    except ValueError as error:
        cause, remedy = str(error), "Save it as UTF-8."
    raise UsageError("unreadable-file", f"{path} cannot be read ({cause}).", remedy)


def read_records(text: str, wrapper: str, id_key: str) -> list[Record]:
    """One JSON document may hold a list, a list under `wrapper`, or objects by their `id_key`."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        lines = [(f"line {n}", line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        if lines and lines[0][1].lstrip().startswith("[") | (lines[0][1].strip() == "{"):
            return [_invalid(f"line {getattr(error, 'lineno', 1)}", error)]
        return [_line(place, line) for place, line in lines]
    if isinstance(document, dict):
        if isinstance(document.get(wrapper), list):
            document = document[wrapper]
        elif all(isinstance(value, dict) for value in document.values()):
            document = [{id_key: key, **value} for key, value in document.items()]
    listed = document if isinstance(document, list) else [document]
    return [_record(f"entry {number}", value) for number, value in enumerate(listed, 1)]


def _line(place: str, line: str) -> Record:
    try:
        return _record(place, json.loads(line))
    except (ValueError, RecursionError) as error:
        return _invalid(place, error)


def _invalid(place: str, error: Exception) -> Record:
    return Record(place, {}, f"is not valid JSON ({getattr(error, 'msg', 'too deep')})")


def _record(place: str, value: object) -> Record:
    return Record(place, value) if isinstance(value, dict) else Record(place, {}, "is no object")

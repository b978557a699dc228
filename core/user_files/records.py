"""Reads a list of objects, from JSON Lines or from JSON."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from patchgate.core.errors import UsageError
from patchgate.core.user_files.decoding import SAVE_AS_UTF8, NotText, decode
from patchgate.core.user_files.json_text import RepeatedKey, describe_json_error, parse_json


class Record(NamedTuple):
    """One entry of a file, or what is wrong with it."""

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
    except NotText as error:
        cause, remedy = str(error), SAVE_AS_UTF8
    raise UsageError("unreadable-file", f"{path} cannot be read ({cause}).", remedy)


def read_records(text: str, wrapper: str, id_key: str) -> list[Record]:
    """One JSON document may hold a list, a list under `wrapper`, or objects by their `id_key`."""
    try:
        # Whether the text is one document must be settled before its keys are checked.
        json.loads(text)
        document = parse_json(text)
    except RepeatedKey as error:
        return [_make_invalid_record("the file", error)]
    except (ValueError, RecursionError) as error:
        lines = [(f"line {n}", line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        if lines and _starts_a_document(lines[0][1].strip()):
            return [_make_invalid_record(f"line {getattr(error, 'lineno', 1)}", error)]
        return [_parse_line(place, line) for place, line in lines]
    if isinstance(document, dict):
        if isinstance(document.get(wrapper), list):
            document = document[wrapper]
        elif all(isinstance(value, dict) for value in document.values()):
            document = [{id_key: key, **value} for key, value in document.items()]
    listed = document if isinstance(document, list) else [document]
    return [_make_record(f"entry {number}", value) for number, value in enumerate(listed, 1)]


def _starts_a_document(first_line: str) -> bool:
    """In JSON Lines, the first line would be one whole object."""
    return first_line.startswith("[") or first_line.endswith(("[", "{"))


def _parse_line(place: str, line: str) -> Record:
    try:
        return _make_record(place, parse_json(line))
    except (ValueError, RecursionError) as error:
        return _make_invalid_record(place, error)


def _make_invalid_record(place: str, error: Exception) -> Record:
    if isinstance(error, RepeatedKey):
        return Record(place, {}, f"has the key `{error.key}` twice in one object; keep one")
    cause = (
        describe_json_error(error)
        if isinstance(error, json.JSONDecodeError)
        else "too deep or too long"
    )
    return Record(place, {}, f"is not valid JSON ({cause})")


def _make_record(place: str, value: object) -> Record:
    if isinstance(value, dict):
        return Record(place, value)
    return Record(place, {}, "is not an object")

"""Reads files that people type, and words their mistakes."""

import codecs
import difflib
import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel

H = TypeVar("H", bound=Hashable)
# UTF-32's little-endian mark starts with UTF-16's, so it goes first.
BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def wide_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, as Windows shells and editors write them, or None."""
    for mark, encoding in BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:8]
    if len(start) == 8 and start.count(0) == 4:
        if not any(start[1::2]):
            return "utf-16-le"
        if not any(start[::2]):
            return "utf-16-be"
    return None


def decode(data: bytes) -> str:
    """Text with LF line ends. Raises ValueError, naming the line, for an unknown encoding."""
    try:
        text = data.decode(wide_encoding(data) or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def json_value(data: bytes, error_for: Callable[[str, str], Exception]) -> Any:
    """An empty file is an empty object. `error_for` is given a mistake's cause and its fix."""
    try:
        return json.loads(decode(data).rstrip() or "{}", object_pairs_hook=_keys)
    except json.JSONDecodeError as error:
        raise error_for(
            f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})",
            "JSON needs straight double quotes, and allows no comments or trailing commas.",
        ) from None
    except (ValueError, RecursionError) as error:
        raise error_for(str(error), "Correct it, and save the file as UTF-8.") from None


def _keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # JSON readers keep the last of two equal keys, which would drop entries silently.
    if twice := repeated(key for key, _ in pairs):
        raise ValueError(f"the key `{twice}` appears twice in one object")
    return dict(pairs)


def repeated(names: Iterable[H]) -> H | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def nearest(word: str, known: Iterable[str]) -> str | None:
    matches = difflib.get_close_matches(word.strip().lower(), list(known), n=1)
    return matches[0] if matches else None


def mistake(model: type[BaseModel], errors: Iterable[Mapping[str, Any]]) -> tuple[str, str]:
    """The cause and the fix of the most telling of a model's validation errors."""
    # A misspelt key is also a missing one, and the misspelling says more.
    error = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    where = [part for part in error["loc"] if isinstance(part, str)]
    key = ".".join(where)
    if error["type"] == "extra_forbidden":
        return f"unknown key `{key}`", _suggestion(model, where)
    if error["type"] == "missing":
        return f"`{key}` is missing", "Add it."
    advice = error["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    if error["type"] == "model_type":
        advice = "It should be a table of keys and values"
    value = json.dumps(error["input"], default=str, ensure_ascii=False)[:120]
    return (f"`{key}` is {value}" if key else f"{value} is not valid"), f"{advice}."


def _suggestion(model: type[BaseModel], where: list[str]) -> str:
    *parents, word = where
    siblings = _fields(model)
    for parent in parents:
        siblings = _fields(siblings[parent])
    # A key in the wrong table is as common as a misspelt one.
    elsewhere = {
        key: f"{table}.{key}" for table, kind in _fields(model).items() for key in _fields(kind)
    }
    if word in elsewhere:
        return f"Did you mean `{elsewhere[word]}`?"
    if match := nearest(word, siblings):
        return f"Did you mean `{'.'.join([*parents, match])}`?"
    if match := nearest(word, elsewhere):
        return f"Did you mean `{elsewhere[match]}`?"
    return f"The keys here are: {', '.join(siblings)}."


def _fields(annotation: Any) -> dict[str, Any]:
    for kind in (annotation, *get_args(annotation)):
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            fields = kind.model_fields.items()
            return {field.alias or name: field.annotation for name, field in fields}
    return {}

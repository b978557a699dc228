"""Parses JSON that a person typed, and refuses a key that appears twice."""

import json
from collections.abc import Callable
from typing import Any

from patchgate.core.user_files.decoding import SAVE_AS_UTF8, NotText, decode
from patchgate.core.user_files.mistakes import character_name, is_unusual_space


class RepeatedKey(ValueError):
    """JSON readers keep the last of two equal keys, which would drop an entry in silence."""

    def __init__(self, key: str) -> None:
        super().__init__(f"the key `{key}` appears twice in one object")
        self.key = key


def parse_json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_object_with_unique_keys)


def read_json(data: bytes, error_for: Callable[[str, str], Exception]) -> Any:
    """An empty file is an empty object. `error_for` is given a mistake's cause and its fix."""
    try:
        return parse_json(decode(data).rstrip() or "{}")
    except NotText as error:
        raise error_for(str(error), SAVE_AS_UTF8) from None
    except RepeatedKey as error:
        raise error_for(str(error), "Merge the two, or rename one.") from None
    except json.JSONDecodeError as error:
        raise error_for(
            f"not valid JSON at line {error.lineno}, column {error.colno} ({describe(error)})",
            "JSON needs straight double quotes, and allows no comments or trailing commas.",
        ) from None
    except (ValueError, RecursionError) as error:
        raise error_for(str(error), "Correct it.") from None


def describe(error: json.JSONDecodeError) -> str:
    """Return what is wrong: in plain words for the usual slips, or else in the parser's."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if is_unusual_space(rest[:1]):
        return f"it has {character_name(rest[0])} in place of an ordinary space"
    if error.msg.startswith("Invalid \\"):
        return "a backslash must be doubled; in a path, write /"
    if rest.startswith("```"):
        return "remove the Markdown code fence"
    if rest.startswith(("//", "/*", "#")):
        return "remove the comment"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return "remove the comma after the last entry"
    return error.msg


def _object_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise RepeatedKey(key)
        found[key] = value
    return found

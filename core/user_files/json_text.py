"""Parses JSON that a person typed, and refuses a key that appears twice."""

import json
from collections.abc import Callable
from typing import Any

from patchgate.core.user_files.decoding import SAVE_AS_UTF8, NotText, decode
from patchgate.core.user_files.mistakes import describe_character, is_unusual_space


class RepeatedKey(ValueError):
    """JSON readers keep the last of two equal keys, which would drop an entry in silence."""

    def __init__(self, key: str) -> None:
        super().__init__(f"the key `{key}` appears twice in one object")
        self.key = key


def parse_json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_build_object)


def read_json(data: bytes, error_for: Callable[[str, str], Exception]) -> Any:
    """Parse a file, which may be empty. `error_for` makes an error of a cause and its fix."""
    try:
        return parse_json(decode(data).rstrip() or "{}")
    except NotText as error:
        raise error_for(str(error), SAVE_AS_UTF8) from None
    except RepeatedKey as error:
        raise error_for(str(error), "Merge the two, or rename one.") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise error_for(
            f"not valid JSON at {place} ({describe_json_error(error)})",
            "JSON needs straight double quotes, and allows no comments or trailing commas.",
        ) from None
    except (ValueError, RecursionError) as error:
        raise error_for(str(error), "Correct it.") from None


def describe_json_error(error: json.JSONDecodeError) -> str:
    """Return what is wrong: in plain words for the usual slips, or else in the parser's."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if is_unusual_space(rest[:1]):
        return f"it has {describe_character(rest[0])} in place of an ordinary space"
    if error.msg.startswith("Invalid \\"):
        return "a backslash must be doubled; in a path, write /"
    if rest.startswith("```"):
        return "remove the Markdown code fence"
    if rest.startswith(("//", "/*", "#")):
        return "remove the comment"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return "remove the comma after the last entry"
    return error.msg


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise RepeatedKey(key)
        found[key] = value
    return found

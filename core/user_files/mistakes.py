"""Finds and words the mistakes in files that people type."""

import difflib
import json
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel

from patchgate.core.user_files.decoding import decode as decode

H = TypeVar("H", bound=Hashable)
ZERO_WIDTH_SPACES = ("\u200b", "\u2060", "\ufeff")


def is_unusual_space(character: str) -> bool:
    """Whether it looks like a space, or like nothing, though parsers take it for a letter."""
    return character in ZERO_WIDTH_SPACES or (character.isspace() and not character.isascii())


def describe_character(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()


def find_repeated(names: Iterable[H]) -> H | None:
    """Return the first name that appears more than once, if any does."""
    return next((name for name, count in Counter(names).items() if count > 1), None)


def find_nearest(word: str, known: Iterable[str]) -> str | None:
    """Return the known word that this one may be a misspelling of."""
    matches = difflib.get_close_matches(word.strip().lower(), list(known), n=1)
    return matches[0] if matches else None


def describe_mistake(
    model: type[BaseModel], errors: Iterable[Mapping[str, Any]]
) -> tuple[str, str]:
    """Return the cause and the fix of the most telling of a model's validation errors."""
    # A misspelt key is also a missing one, and the misspelling says more.
    error = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    where = [part for part in error["loc"] if isinstance(part, str)]
    key = ".".join(where)
    if error["type"] == "extra_forbidden":
        return f"unknown key `{key}`", _suggest_key(model, where)
    if error["type"] == "missing":
        return f"`{key}` is missing", "Add it."
    advice = error["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    if error["type"] == "model_type":
        advice = "It should be a table of keys and values"
    value = json.dumps(error["input"], default=str, ensure_ascii=False)[:120]
    return (f"`{key}` is {value}" if key else f"{value} is not valid"), f"{advice}."


def _suggest_key(model: type[BaseModel], where: list[str]) -> str:
    *parents, word = where
    siblings = list_fields(model)
    for parent in parents:
        siblings = list_fields(siblings[parent])
    # A key in the wrong table is as common as a misspelt one.
    elsewhere = {
        key: f"{table}.{key}"
        for table, kind in list_fields(model).items()
        for key in list_fields(kind)
    }
    if word in elsewhere:
        return f"Did you mean `{elsewhere[word]}`?"
    if match := find_nearest(word, siblings):
        return f"Did you mean `{'.'.join([*parents, match])}`?"
    if match := find_nearest(word, elsewhere):
        return f"Did you mean `{elsewhere[match]}`?"
    return f"The keys here are: {', '.join(siblings)}."


def list_fields(annotation: Any) -> dict[str, Any]:
    """Return the type of each key of a model, as users spell the key. Other types have none."""
    for kind in (annotation, *get_args(annotation)):
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            fields = kind.model_fields.items()
            return {field.alias or name: field.annotation for name, field in fields}
    return {}

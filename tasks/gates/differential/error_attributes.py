"""Compares the data that two exceptions of one type carry, and tells data from wording."""

import re
from collections.abc import Iterator
from typing import Any

from patchgate.tasks.analysis.witness.values import Mismatch, Outcome, mismatches, shown

MESSAGE_NAME = re.compile(
    r"(^|_)(msg|message|detail|description|hint|explanation|help|title|strerror|traceback)$"
)
# These hold sentences in some projects and codes in others.
PROSE_NAME = re.compile(
    r"(^|_)(reason|text|error|problem|cause|note|suggestion|msg|message|detail|hint)s?$"
)
CODE_NAME = re.compile(r"(^|_)(status|code|status_line)$")
COMPARED_LENGTH = 60


def attributes_of(outcome: Outcome) -> list[Any]:
    """The guest leaves the attributes out when the error has nothing but its message."""
    only_message = {"args": ["sequence", "tuple", [repr(outcome.get("message", ""))]]}
    return outcome.get("attributes", ["object", "SimpleNamespace", only_message])


def attribute_mismatches(old: Outcome, new: Outcome, tolerance: float) -> Iterator[Mismatch]:
    """Each field starts with `attributes`, or with `wording` if it only holds the message."""
    if "attributes" not in old or "message" not in new:
        return
    was, now = attributes_of(old)[2], attributes_of(new)[2]
    for name in _promised_names(old, was, now):
        new_value = now.get(name, "raises AttributeError")
        for found in mismatches(was[name], new_value, tolerance, (name,)):
            is_wording = _is_wording(found, old["message"], new["message"])
            yield found._replace(field=("wording" if is_wording else "attributes", *found.field))
    if old["deliberate"]:
        yield from _argument_mismatches(was, now, new["message"], tolerance)


def _promised_names(old: Outcome, was: dict[str, Any], now: dict[str, Any]) -> list[str]:
    if old["deliberate"]:
        return [name for name in was if name != "args"]
    # What Python or a dependency put there, such as a position in the text, is not the project's
    # promise. An error number is, unless the class, like FileNotFoundError, says as much.
    has_number = "errno" in was and ("errno" in now or old.get("raises") == "OSError")
    return ["errno"] if has_number else []


def _argument_mismatches(
    was: dict[str, Any], now: dict[str, Any], new_message: str, tolerance: float
) -> Iterator[Mismatch]:
    """`Error(403, "not yours")` carries its status in `args`, where a caller may read it."""
    if isinstance(was["args"], str) or isinstance(now["args"], str):
        return
    old, new = was["args"][2], now["args"][2]
    for index, part in enumerate(old):
        if _is_prose(part) or part in was.values():
            continue
        other = new[index] if len(old) == len(new) else None
        if len(old) == 1:
            # A lone argument is the message, unless it is no text on either side.
            if other is None or _is_text(part) or _is_text(other):
                continue
        elif other is None:
            if part not in (*new, *now.values()) and shown(part).strip("'\"") not in new_message:
                yield Mismatch(("attributes", "args"), was["args"], now["args"])
            continue
        elif _is_text(part) and _is_prose(other):
            continue
        yield from mismatches(part, other, tolerance, ("attributes", "args", index))


def _is_wording(found: Mismatch, old_message: str, new_message: str) -> bool:
    names = [key for key in found.field if isinstance(key, str)]
    name, sides = names[-1], (found.was, found.now)
    if CODE_NAME.search(name) or not all(_is_text(side) or side == "None" for side in sides):
        return False
    if MESSAGE_NAME.search(name) and found.field[-1] == name:
        return True
    if not any(map(_is_prose, sides)):
        return False
    return bool(PROSE_NAME.search(name)) or all(map(_is_part_of, sides, (old_message, new_message)))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value[:1] in ("'", '"')


def _is_prose(value: Any) -> bool:
    return _is_text(value) and " " in value[1:-1].strip()


def _is_part_of(value: str, message: str) -> bool:
    text, message = value[1:-1], repr(message)[1:-1]
    return bool(message) and (
        text[:COMPARED_LENGTH] in message or message[:COMPARED_LENGTH] in text
    )

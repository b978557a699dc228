"""Whether a reply is what a scenario expects. No model has a say."""

import json
import re
import unicodedata
from typing import Any, Literal, get_args

from patchgate.core.models.base import Model
from patchgate.core.user_files.mistakes import find_nearest

CheckKind = Literal["equals", "contains", "regex"]
KINDS: tuple[CheckKind, ...] = get_args(CheckKind)
FENCE = re.compile(r"```\w*\s*(.*?)\s*```", re.DOTALL)
NEGATION = re.compile(
    r"(\b(not|cannot|non?|never|neither|nor)|n['\u2019]t)[ -]+((an?|the|any) )?\Z"
)
MARKS = re.compile(r"[*_`\"\u201c\u2018]|\B'")
# A decimal point or comma is not the edge of a word, so that 5 is not found in 1.5.
WORD_START = r"(?<![a-z0-9])(?<!\d[.,](?=\d))"
WORD_END = r"(?![a-z0-9])(?!(?<=\d)[.,]\d)"
MISSING = object()


class ReplyCheck(Model):
    kind: CheckKind
    value: Any
    field: str | None = None

    def __str__(self) -> str:
        value = json.dumps(self.value, ensure_ascii=False)
        return f"{self.field or ''} {self.kind} {value}".lstrip()

    def accepts(self, reply: str) -> bool:
        found = _get_field(_as_json(reply), self.field) if self.field else reply
        if found is MISSING:
            return False
        if self.kind == "equals" and not isinstance(self.value, str):
            return _is_same_json(
                found if self.field else _as_json(_strip_full_stop(reply)), self.value
            )
        text = _as_text(found)
        if self.kind == "regex":
            return bool(re.search(self.value, text.strip()))
        if self.kind == "contains":
            return _affirms("\n".join(map(_fold, text.splitlines())), _fold(self.value))
        return _fold(_strip_full_stop(text)) == _fold(_strip_full_stop(self.value))


def parse_checks(expect: Any) -> list[ReplyCheck]:
    """Parse `expect` into checks that must all hold. Raises ValueError with what is wrong."""
    if isinstance(expect, list) and expect and all(isinstance(one, dict) for one in expect):
        return [check for one in expect for check in parse_checks(one)]
    if isinstance(expect, list):
        raise ValueError('a list must hold checks; for alternatives, use {"regex": "^(a|b)$"}')
    if not isinstance(expect, dict):
        return [_make_check("equals", expect, None)]
    for key in expect.keys() - {*KINDS, "field"}:
        meant = find_nearest(key, [*KINDS, "field"])
        known = f"did you mean `{meant}`" if meant else f"use {', '.join(KINDS)} or field"
        raise ValueError(f"`{key}` is not a check; {known}")
    field = expect.get("field")
    if "field" in expect and not (isinstance(field, str) and field):
        raise ValueError("`field` must be a path such as `items.0.label`")
    if not expect.keys() & KINDS:
        raise ValueError(f"it needs one of {', '.join(KINDS)}")
    return [_make_check(kind, expect[kind], field) for kind in KINDS if kind in expect]


def _make_check(kind: CheckKind, value: Any, field: str | None) -> ReplyCheck:
    if kind != "equals":
        if isinstance(value, list | dict) or value is None:
            raise ValueError(f"`{kind}` takes one text; list several checks to require them all")
        if isinstance(value, float):
            raise ValueError(f"put the {value} of `{kind}` in quotes, or final zeros are lost")
        value = _as_text(value)
        if not value.strip():
            raise ValueError(f"an empty `{kind}` would accept every reply")
    if kind == "regex":
        try:
            re.compile(value)
        except re.error as error:
            raise ValueError(f"{value!r} is not a regular expression ({error})") from None
    return ReplyCheck(kind=kind, value=value, field=field)


def _affirms(text: str, phrase: str) -> bool:
    """Whether the text has the phrase as whole words, and not straight after a negation."""
    # Only ASCII marks a word's edge, since some scripts put no space between words.
    start = WORD_START if re.match("[a-z0-9]", phrase) else ""
    end = WORD_END if re.match("[a-z0-9]", phrase[-1]) else ""
    words = r"\s+".join(map(re.escape, phrase.split()))
    places = (match.start() for match in re.finditer(start + words + end, text))
    return any(not NEGATION.search(MARKS.sub("", text[:at][-40:])) for at in places)


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _strip_full_stop(text: str) -> str:
    return text.strip().removesuffix(".")


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _as_json(reply: str) -> Any:
    fenced = FENCE.fullmatch(reply := reply.strip())
    try:
        return json.loads(reply.lower() if reply.isalpha() else fenced[1] if fenced else reply)
    except (ValueError, RecursionError):
        return MISSING


def _get_field(value: Any, path: str) -> Any:
    for step in re.findall(r"[^.\[\]]+", path.removeprefix("$.")):
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        value = value.get(step, MISSING) if isinstance(value, dict) else MISSING
    return value


def _is_same_json(one: Any, other: Any) -> bool:
    """Python takes true for 1, and JSON does not."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_same_json(one[k], other[k]) for k in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_same_json, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and one == other

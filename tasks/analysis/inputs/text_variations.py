"""Puts a piece into a text in the places where it may matter, and keeps the text's structure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.series import Series

FIELD = re.compile(r"\d+(?:\.\d+)?(?!\w)|\w+")
LAST_LABEL = re.compile(r"(\w*)(\W*)\Z")
MAX_FIELDS = 8
MAX_LENGTH_SEARCHED = 3000
MAX_LABEL_LENGTH = 30
MAX_LENGTH_OF_A_WORD = 40
"""A longer text is a document, which a single word can hardly stand in for."""
OPENS_A_VALUE = re.compile(r"[=:#?@(\[{]")
GROUP = re.compile(r"([$@#!]?[(\[{<])[^()\[\]{}<>]+([)\]}>])")
"""An innermost pair of brackets, with the sign that stands before it."""
SEPARATOR = re.compile(r"[,;|/:&]")
SWITCHES = (("true", "false"), ("True", "False"), ("yes", "no"), ("on", "off"))
OPPOSITES = {one: other for pair in SWITCHES for one, other in (pair, pair[::-1])}
SWITCH = re.compile(rf"\b(?:{'|'.join(OPPOSITES)})(?=,?\s*$)", re.MULTILINE)


class Field(NamedTuple):
    """A word or a number inside a text, such as an attribute's value or a part of a URL."""

    text: str
    start: int
    end: int
    weight: float

    @property
    def value(self) -> str:
        return self.text[self.start : self.end]

    @property
    def is_number(self) -> bool:
        return self.value.isascii() and self.value.replace(".", "").isdigit()

    def replace(self, new: str) -> str:
        return self.text[: self.start] + new + self.text[self.end :]


def list_fields(text: str, labels: Sequence[str]) -> list[Field]:
    """List the likeliest fields. One that follows one of the code's `labels` comes first."""
    by_context: dict[tuple[str, str, bool], Field] = {}
    for found in FIELD.finditer(text[:MAX_LENGTH_SEARCHED]):
        before = LAST_LABEL.search(text[max(0, found.start() - MAX_LABEL_LENGTH) : found.start()])
        label, gap = before.groups() if before else ("", "")
        field = Field(text, *found.span(), weight=1)
        is_value, is_labelled = bool(OPENS_A_VALUE.search(gap)), label in labels
        weight = (4 if is_labelled else 1) * (2 if is_value else 1) * (2 if field.is_number else 1)
        # Fields that stand after the same punctuation are probably read by the same code.
        context = (label if is_labelled or "=" in gap else "", gap[-2:], field.is_number)
        if found[0] != text:
            by_context.setdefault(context, field._replace(weight=weight))
    fields = sorted(by_context.values(), key=lambda field: -field.weight)[:MAX_FIELDS]
    total = max(3, sum(field.weight for field in fields))
    return [field._replace(weight=field.weight / total) for field in fields]


def substitute(text: str, fields: list[Field], values: Sequence[str]) -> Iterator[Series[str]]:
    """Put each value in place of the whole text, and in place of each field."""
    yield Series(1 if len(text) <= MAX_LENGTH_OF_A_WORD else 0.3, values)
    for field in fields:
        yield Series(field.weight, map(field.replace, values))


def insert(text: str, fields: list[Field], pieces: Sequence[str]) -> Iterator[Series[str]]:
    """Put each piece at the start and the end of the text, and inside it or inside each field."""
    yield Series(0.5, _insert_at(text, 0, pieces))
    yield Series(0.5, _insert_at(text, len(text), pieces))
    for field in fields:
        yield Series(field.weight, _insert_at(text, (field.start + field.end + 1) // 2, pieces))
    if not fields:
        yield Series(0.3, _insert_at(text, len(text) // 2, pieces))
    yield Series(0.15, (f"{piece}{text}{piece}{piece}" for piece in pieces))


def vary_line_ends(text: str) -> Iterator[str]:
    """Yield several lines as real files hold them: from Windows, mixed, unended or spaced out."""
    if "\n" in text:
        plain = text.replace("\r\n", "\n")
        windows, mixed = plain.replace("\n", "\r\n"), plain.replace("\n", "\r\n", 1)
        yield from (windows, mixed, plain.rstrip("\n"), plain.replace("\n", "\n\n"), f"\n{text}")


def vary_separators(text: str) -> Iterator[str]:
    """Yield a list on one line as people type it: with a separator too many, or other spacing."""
    for sign in () if "\n" in text else dict.fromkeys(SEPARATOR.findall(text)):
        yield from (f"{text}{sign}", f"{sign}{text}", text.replace(sign, sign * 2, 1))
        tight = sign.join(part.strip(" ") for part in text.split(sign))
        yield tight.replace(sign, f" {sign} ") if tight == text else tight


def vary_lines(text: str) -> Iterator[Series[str]]:
    """Edit a document or a file of settings as its author would: a line or a switch at a time."""
    lines = text[:MAX_LENGTH_SEARCHED].splitlines(keepends=True)
    if len(lines) < 2:
        return
    switches = SWITCH.finditer(text)
    yield Series(2, (Field(text, *one.span(), 1).replace(OPPOSITES[one[0]]) for one in switches))
    ends = accumulate(map(len, lines))
    whole = (Field(text, end - len(line), end, 1) for line, end in zip(lines, ends, strict=True))
    filled = [line for line in whole if line.value.strip()]
    yield Series(1, (line.replace("") for line in filled))
    yield Series(0.5, (line.replace(f"{line.value.rstrip()}\n{line.value}") for line in filled))
    yield Series(0.5, (line.replace(f"    {line.value}") for line in filled))


def vary_groups(text: str) -> Iterator[str]:
    """Yield each bracketed part twice, nested and empty. Patterns often expect just one."""
    found = {one[0]: one for one in GROUP.finditer(text[:MAX_LENGTH_SEARCHED])}
    groups = [(Field(text, *one.span(), 1), *one.groups()) for one in found.values()][:MAX_FIELDS]
    for form in ("{whole}{whole}", "{whole} {whole}", "{start}{whole}{end}", "{start}{end}"):
        for group, start, end in groups:
            yield group.replace(form.format(whole=group.value, start=start, end=end))


def _insert_at(text: str, at: int, pieces: Iterable[str]) -> Iterator[str]:
    return (text[:at] + piece + text[at:] for piece in pieces)

"""The shape of each kind of decision."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, model_validator

from patchgate.core.models.base import Model
from patchgate.core.user_files.typed_paths import normalize_path, normalize_test_id


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("It must not be empty")
    return text.strip()


def _real_date(value: object) -> date:
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError("Write a real date as YYYY-MM-DD") from None


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return value.split(",")
    return value if isinstance(value, list | tuple) else [value]


def _span(lines: object) -> range:
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", str(lines))
    span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not span or span.start < 1:
        raise ValueError('Write line numbers or ranges, such as [12, "20-24"]')
    return span


def _checked_span(lines: object) -> object:
    _span(lines)
    return lines


def names_test(named: str, test_id: str) -> bool:
    """A test's name stands for each of its parametrized cases too."""
    return test_id == named or test_id.startswith(f"{named}[")


ItemKind = Literal["probe_id", "fixture", "test_id"]
Text = Annotated[str, AfterValidator(_not_blank)]
Id = Annotated[Text, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""People write a number for one, too."""
Day = Annotated[date, BeforeValidator(_real_date)]
FilePath = Annotated[Text, AfterValidator(normalize_path)]
TestId = Annotated[Text, AfterValidator(normalize_test_id)]
Span = Annotated[int | str, BeforeValidator(_checked_span)]


class Row(Model):
    model_config = ConfigDict(extra="forbid")

    def _exactly_one(self, *keys: str) -> Self:
        if sum(bool(getattr(self, key)) for key in keys) != 1:
            raise ValueError(f"Give exactly one of {', '.join(f'`{key}`' for key in keys)}")
        return self


class AllowedDiff(Row):
    """With `call`, `was` and `now`, it holds for that witness alone."""

    fixture: Text | None = None
    finding: Text | None = None
    reason: Text
    call: str | None = None
    was: str | None = None
    now: str | None = None

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        return self._exactly_one("fixture", "finding")


class Waiver(Row):
    """With `finding` and `message`, it holds for that weakening of the test alone."""

    test_id: TestId
    reason: Text
    finding: Text | None = None
    message: str | None = None


class Allowance(Row):
    path: FilePath
    lines: Annotated[list[Span], BeforeValidator(_as_list)] = []
    hunk: Text | None = None
    owner: Text
    reason: Text

    @model_validator(mode="after")
    def _one_extent(self) -> Self:
        return self._exactly_one("lines", "hunk")

    def names_line(self, line: int) -> bool:
        return any(line in _span(lines) for lines in self.lines)


class Quarantined(Row):
    probe_id: Id | None = None
    fixture: Text | None = None
    test_id: TestId | None = None
    reason: Text
    first_seen: Day
    expires: Day
    ticket: Id

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        return self._exactly_one(*get_args(ItemKind))

    @property
    def item(self) -> str:
        return self.test_id or self.probe_id or self.fixture or ""

    @property
    def kind(self) -> ItemKind:
        return "test_id" if self.test_id else "probe_id" if self.probe_id else "fixture"

    @property
    def excuse(self) -> str:
        return f"quarantined until {self.expires} ({self.ticket}): {self.reason}"

    def covers(self, name: str) -> bool:
        return names_test(self.item, name) if self.test_id else self.item == name


class Decisions(Model):
    allowed_diffs: list[AllowedDiff] = []
    waivers: list[Waiver] = []
    allowances: list[Allowance] = []
    quarantine: list[Quarantined] = []

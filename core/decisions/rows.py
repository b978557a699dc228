"""The shape of each kind of decision."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, model_validator

from patchgate.core.models.base import Model
from patchgate.core.user_files.typed_paths import normalize_path, normalize_test_id


def _require_text(text: str) -> str:
    if not text.strip():
        raise ValueError("It must not be empty")
    return text.strip()


def _parse_date(value: object) -> date:
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError("Write a real date as YYYY-MM-DD") from None


def _make_list(value: Any) -> Any:
    if isinstance(value, str):
        return value.split(",")
    return value if isinstance(value, list | tuple) else [value]


def _parse_span(lines: object) -> range:
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", str(lines))
    span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not span or span.start < 1:
        raise ValueError('Write line numbers or ranges, such as [12, "20-24"]')
    return span


def _check_span(lines: object) -> object:
    _parse_span(lines)
    return lines


def names_test(named: str, test_id: str) -> bool:
    """Return whether `named` is this test's id, with or without its parameters."""
    return test_id == named or test_id.startswith(f"{named}[")


ItemKind = Literal["probe_id", "fixture", "test_id"]
Text = Annotated[str, AfterValidator(_require_text)]
Id = Annotated[Text, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""People may write an id as a number."""
Day = Annotated[date, BeforeValidator(_parse_date)]
FilePath = Annotated[Text, AfterValidator(normalize_path)]
TestId = Annotated[Text, AfterValidator(normalize_test_id)]
Span = Annotated[int | str, BeforeValidator(_check_span)]


class DecisionEntry(Model):
    """One entry in a decisions file."""

    model_config = ConfigDict(extra="forbid")

    def _require_exactly_one(self, *keys: str) -> Self:
        if sum(bool(getattr(self, key)) for key in keys) != 1:
            raise ValueError(f"Give exactly one of {', '.join(f'`{key}`' for key in keys)}")
        return self


class AllowedDiff(DecisionEntry):
    """An accepted finding or fixture. With `call`, `was` and `now`, only that witness is."""

    fixture: Text | None = None
    finding: Text | None = None
    reason: Text
    call: str | None = None
    was: str | None = None
    now: str | None = None

    @model_validator(mode="after")
    def _require_one_subject(self) -> Self:
        return self._require_exactly_one("fixture", "finding")


class Waiver(DecisionEntry):
    """A test that may ask less. With `finding` and `message`, it may do so only in that way."""

    test_id: TestId
    reason: Text
    finding: Text | None = None
    message: str | None = None


class Allowance(DecisionEntry):
    """Changed code that no test needs to run, named by its lines or by the digest of its hunk."""

    path: FilePath
    lines: Annotated[list[Span], BeforeValidator(_make_list)] = []
    hunk: Text | None = None
    owner: Text
    reason: Text

    @model_validator(mode="after")
    def _require_lines_or_hunk(self) -> Self:
        return self._require_exactly_one("lines", "hunk")

    def names_line(self, line: int) -> bool:
        return any(line in _parse_span(lines) for lines in self.lines)


class Quarantined(DecisionEntry):
    """A flaky test, probe or fixture. It still runs, but cannot block until it expires."""

    probe_id: Id | None = None
    fixture: Text | None = None
    test_id: TestId | None = None
    reason: Text
    first_seen: Day
    expires: Day
    ticket: Id

    @model_validator(mode="after")
    def _require_one_subject(self) -> Self:
        return self._require_exactly_one(*get_args(ItemKind))

    @property
    def item(self) -> str:
        return self.test_id or self.probe_id or self.fixture or ""

    @property
    def kind(self) -> ItemKind:
        if self.test_id:
            return "test_id"
        return "probe_id" if self.probe_id else "fixture"

    @property
    def excuse(self) -> str:
        """The reason that a report gives for a finding that this entry has cleared."""
        return f"quarantined until {self.expires} ({self.ticket}): {self.reason}"

    def covers(self, name: str) -> bool:
        return names_test(self.item, name) if self.test_id else self.item == name


class Decisions(Model):
    allowed_diffs: list[AllowedDiff] = []
    waivers: list[Waiver] = []
    allowances: list[Allowance] = []
    quarantine: list[Quarantined] = []

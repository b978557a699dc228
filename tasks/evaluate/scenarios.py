"""Reads scenarios, and holds a file to what it said when it was first used."""

import json
import re
import time
from typing import Any

from patchgate.core.digest import digest_of
from patchgate.core.errors import UsageError
from patchgate.core.models.base import Model
from patchgate.core.store import Store
from patchgate.core.user_files.decoding import SAVE_AS_UTF8, NotText, decode
from patchgate.core.user_files.json_text import parse_json
from patchgate.core.user_files.mistakes import find_nearest, find_repeated
from patchgate.core.user_files.records import Record, read_records
from patchgate.core.user_files.spreadsheet import read_rows
from patchgate.tasks.evaluate.files import SourceFile
from patchgate.tasks.evaluate.scoring import ReplyCheck, parse_checks

KEYS = ("id", "prompt", "expect")
MAX_NAMED = 5
SPREADSHEETS = (".csv", ".tsv", ".txt")
# As JSON writes a number. So 007 is text, and so is 12e45, which is more often a code.
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+]?[0-9]+)?|[eE][-+][0-9]+)?")
FINAL_ZERO = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+0")


class Scenario(Model):
    id: str
    prompt: str
    checks: list[ReplyCheck]

    @property
    def digest(self) -> str:
        return digest_of(self.model_dump())

    def accepts(self, reply: str) -> bool:
        return all(check.accepts(reply) for check in self.checks)


def read_scenarios(source: SourceFile) -> list[Scenario]:
    scenarios = []
    for record in _read_records(source):
        try:
            scenarios.append(_parse_scenario(record))
        except ValueError as error:
            raise _bad_scenarios_error(f"{source.name}, {record.place} {error}.") from None
    if not scenarios:
        raise _bad_scenarios_error(f"{source.name} holds no scenario.")
    if twice := find_repeated(scenario.id for scenario in scenarios):
        raise _bad_scenarios_error(
            f"{source.name} has two scenarios with the id {twice!r}.", "Rename one."
        )
    return scenarios


def digest_of_all(scenarios: list[Scenario]) -> str:
    return digest_of(sorted(scenario.digest for scenario in scenarios))


def freeze_scenarios(
    store: Store, source: SourceFile, scenarios: list[Scenario], anew: bool
) -> str | None:
    """Record the scenarios on first use, and refuse a later change unless `anew` is set.

    Their order and the file's format may change. Return a note if this call recorded them.
    """
    repository = source.repository
    name = digest_of(repository.identity(), str(source.path.relative_to(repository.path)))
    folder, now = f"scenarios/{name[:24]}/", {one.id: one.digest for one in scenarios}
    with store.lock(folder):
        earlier = store.objects.keys(folder)
        frozen = store.get_record(earlier[-1])["digests"] if earlier else None
        if frozen in (now, _digests_with_cells_as_text(source, scenarios)):
            return None
        if frozen and not anew:
            raise UsageError(
                "scenarios-changed",
                f"{source.name} has changed since it was frozen: {_describe_changes(frozen, now)}.",
                "Restore it. If the change is meant, and is not there to suit the candidate, "
                "pass --refreeze.",
            )
        store.put_record(f"{folder}{len(earlier):06}.json", {"digests": now, "time": time.time()})
    return (
        f"The scenarios were frozen{f' anew: {_describe_changes(frozen, now)}' if frozen else ''}."
    )


def _describe_changes(old: dict[str, str], new: dict[str, str]) -> str:
    kinds = {
        "edited": [id for id in old if id in new and old[id] != new[id]],
        "removed": [id for id in old if id not in new],
        "added": [id for id in new if id not in old],
    }
    return "; ".join(f"{kind} {_format_ids(ids)}" for kind, ids in kinds.items() if ids)


def _format_ids(ids: list[str]) -> str:
    shown = ", ".join(ids[:MAX_NAMED])
    return f"{shown} and {len(ids) - MAX_NAMED} more" if len(ids) > MAX_NAMED else shown


def _read_records(source: SourceFile) -> list[Record]:
    try:
        text = decode(source.data)
    except NotText as error:
        remedy = f'{SAVE_AS_UTF8} In Excel, that is the file type "CSV UTF-8".'
        raise _bad_scenarios_error(f"{source.name}: {error}.", remedy) from None
    if source.path.suffix.lower() in SPREADSHEETS:
        return [_parse_expect(row) for row in read_rows(text, KEYS)]
    return read_records(text, "scenarios", "id")


def _parse_expect(row: Record) -> Record:
    if row.fault or "expect" not in row.fields:
        return row
    try:
        return row._replace(fields=row.fields | {"expect": _parse_cell(row.fields["expect"])})
    except ValueError as error:
        return row._replace(fault=f"has a wrong `expect`: {error}")


def _parse_cell(cell: str) -> Any:
    """Return what the cell would mean in JSON: checks, a number, a truth value, or else text."""
    bare = cell.strip()
    if FINAL_ZERO.fullmatch(bare):
        number = json.loads(bare)
        raise ValueError(
            f"{bare} may be a number or a text such as a version. Write {number} for the number, "
            f'or {{"equals": "{bare}"}} for the text'
        )
    if NUMBER.fullmatch(bare) or bare.lower() in ("true", "false"):
        return json.loads(bare.lower())
    if not bare.lstrip("[ \n").startswith("{"):
        return cell
    try:
        return parse_json(bare)
    except (json.JSONDecodeError, RecursionError):
        raise ValueError("it starts as JSON does, and is not JSON") from None


def _digests_with_cells_as_text(source: SourceFile, scenarios: list[Scenario]) -> dict[str, str]:
    """A store may hold a spreadsheet that was frozen when its numbers were read as text."""
    if source.path.suffix.lower() not in SPREADSHEETS:
        return {}
    digests = {}
    for scenario, row in zip(scenarios, read_rows(decode(source.data), KEYS), strict=True):
        cell = row.fields["expect"]
        if isinstance(_parse_cell(cell), int | float):
            scenario = scenario.model_copy(update={"checks": parse_checks(cell)})
        digests[scenario.id] = scenario.digest
    return digests


def _parse_scenario(record: Record) -> Scenario:
    if record.fault:
        raise ValueError(record.fault)
    id, prompt, expect = (_get_required(record.fields, key) for key in KEYS)
    if not isinstance(prompt, str) or not isinstance(id, str | int):
        raise ValueError("has an `id` or a `prompt` that is not text")
    try:
        return Scenario(id=str(id).strip(), prompt=prompt, checks=parse_checks(expect))
    except ValueError as error:
        raise ValueError(f"has a wrong `expect`: {error}") from None


def _get_required(fields: dict[str, Any], key: str) -> Any:
    value = fields.get(key)
    if value is None or not str(value).strip():
        near = next((name for name in fields if name != key and find_nearest(name, [key])), None)
        raise ValueError(f"has no `{key}` (rename `{near}`)" if near else f"has no `{key}`")
    return value


def _bad_scenarios_error(cause: str, remedy: str = "") -> UsageError:
    shape = "Give each scenario an id, a prompt and an expect, in JSON, JSON Lines or CSV."
    return UsageError("bad-scenarios", cause, remedy or shape)

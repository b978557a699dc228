"""Reads decisions from the base's files and from the operator's files."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from patchgate.core.decisions.rows import (
    Allowance,
    AllowedDiff,
    DecisionEntry,
    Decisions,
    Quarantined,
    Waiver,
)
from patchgate.core.errors import UsageError
from patchgate.core.patch.tree import Tree
from patchgate.core.settings.schema import FileSettings, QuarantineSettings, Settings
from patchgate.core.user_files.json_text import read_json
from patchgate.core.user_files.mistakes import describe_mistake, find_nearest, find_repeated

R = TypeVar("R", bound=DecisionEntry)
OWN_KEY = {
    "manifest": "allowed_diffs",
    "waivers": "waivers",
    "allowances": "allowances",
    "quarantine": "items",
}
"""For each file that the settings name, the key that its entries get if it is a bare list."""
ACCEPTANCES: dict[str, type[DecisionEntry]] = {
    "allowed_diffs": AllowedDiff,
    "waivers": Waiver,
    "allowances": Allowance,
}
LEDGER: dict[str, type[DecisionEntry]] = {"items": Quarantined}
ROW_KINDS = ACCEPTANCES | LEDGER


def load_decisions(
    base_tip: Tree, extra_files: Sequence[Path] = (), settings: Settings | None = None
) -> Decisions:
    """Return the decisions at the tip of the base, together with those in `extra_files`."""
    settings = settings or Settings()
    found = _read_committed(base_tip, settings.files)
    for path in extra_files:
        name = str(path.absolute())
        found[name] = validate(name, read_document(path), ROW_KINDS)
    rows: dict[str, list[Any]] = {key: [] for key in ROW_KINDS}
    for name, by_key in found.items():
        check_ledger(name, by_key.get("items", []), settings.quarantine)
        for key, entries in by_key.items():
            rows[key] += entries
    # The operator's row for an item replaces the base's.
    ledger = {(row.kind, row.item): row for row in rows.pop("items")}
    return Decisions(**rows, quarantine=list(ledger.values()))


def _read_committed(tip: Tree, files: FileSettings) -> dict[str, dict[str, list[Any]]]:
    found = {}
    for setting, key in OWN_KEY.items():
        if (path := getattr(files, setting)) in tip:
            document = parse(path, tip[path].data, key)
            found[path] = validate(path, document, LEDGER if key in LEDGER else ACCEPTANCES)
    return found


def read_document(path: Path, own_key: str | None = None) -> dict[str, Any]:
    try:
        return parse(str(path), path.read_bytes(), own_key)
    except OSError as error:
        raise _bad_decisions(
            str(path),
            f"cannot be read ({error.strerror})",
            "Check the path. `patchgate accept` and `patchgate review` write this file.",
        ) from None


def parse(name: str, data: bytes, own_key: str | None = None) -> dict[str, Any]:
    """Parse a decisions file. If it is a bare list, its entries are put under `own_key`."""
    document = read_json(data, lambda cause, fix: _bad_decisions(name, cause, fix))
    own_key = own_key or OWN_KEY.get(Path(name).stem)
    if isinstance(document, list) and own_key:
        return {own_key: document}
    if not isinstance(document, dict):
        raise _bad_decisions(
            name, "not a JSON object", f'Write {{"{own_key or "allowed_diffs"}": [...]}}.'
        )
    return document


def validate(
    name: str, document: Mapping[str, Any], kinds: Mapping[str, type[DecisionEntry]]
) -> dict[str, list[Any]]:
    """Return a file's entries as records, by their key. `name` is for error messages."""
    rows = {}
    for key, entries in document.items():
        if key not in kinds:
            match = find_nearest(key, kinds)
            fix = f"Did you mean `{match}`?" if match else f"Use {', '.join(kinds)}."
            raise _bad_decisions(name, f"unknown key `{key}`", fix)
        if not isinstance(entries, list):
            raise _bad_decisions(name, f"`{key}` is not a list", "Put its entries between [ and ].")
        rows[key] = [
            parse_entry(f"{name}, {key} entry {number}", entry, kinds[key])
            for number, entry in enumerate(entries, 1)
        ]
    return rows


def parse_entry(where: str, entry: object, kind: type[R]) -> R:
    try:
        return kind.model_validate(entry)
    except ValidationError as error:
        keys = ("test_id", "probe_id", "fixture", "finding", "path")
        names = [entry[key] for key in keys if entry.get(key)] if isinstance(entry, dict) else []
        if names:
            where += f" ({names[0]})"
        raise _bad_decisions(where, *describe_mistake(kind, error.errors())) from None


def check_ledger(name: str, rows: Sequence[Quarantined], caps: QuarantineSettings) -> None:
    """Raise an error if the quarantine is too large, repeats an item or lasts too long."""
    if len(rows) > caps.max_items:
        cause = f"{len(rows)} items, and at most {caps.max_items} may be quarantined"
        raise _bad_decisions(name, cause, "Fix some of them and remove their entries.")
    if twice := find_repeated((row.kind, row.item) for row in rows):
        raise _bad_decisions(name, f"{twice[1]} is listed twice", "Remove one of the entries.")
    for number, row in enumerate(rows, 1):
        _check_dates(f"{name}, items entry {number} ({row.item})", row, caps.max_days)


def _check_dates(where: str, row: Quarantined, max_days: int) -> None:
    # It is already tomorrow in some time zones. Any later start would get around the cap.
    if row.first_seen > datetime.now(UTC).date() + timedelta(days=1):
        raise _bad_decisions(
            where, f"`first_seen` is {row.first_seen}", "It cannot be in the future."
        )
    latest = row.first_seen + timedelta(days=max_days)
    if not row.first_seen <= row.expires <= latest:
        raise _bad_decisions(
            where,
            f"`expires` is {row.expires}",
            f"A quarantine lasts at most {max_days} days: "
            f"choose a day from {row.first_seen} to {latest}.",
        )


def _bad_decisions(where: str, cause: str, fix: str) -> UsageError:
    return UsageError("bad-decisions", f"{where}: {cause}.", fix)

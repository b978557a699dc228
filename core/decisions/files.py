"""Reads decisions from the base's `.patchgate/` folder and from the operator's files."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import UsageError
from ..handwritten import decode, mistake, nearest
from ..tree import Tree
from .rows import Allowance, AllowedDiff, Decisions, Quarantined, Row, Waiver

MANIFEST = ".patchgate/manifest.json"
QUARANTINE = ".patchgate/quarantine.json"
# The key that a file's entries belong under when it is a bare list.
OWN_KEY = {
    MANIFEST: "allowed_diffs",
    ".patchgate/waivers.json": "waivers",
    ".patchgate/allowances.json": "allowances",
    QUARANTINE: "items",
}
DECISION_PATHS = tuple(OWN_KEY)
ROW_KINDS: dict[str, type[Row]] = {
    "allowed_diffs": AllowedDiff,
    "waivers": Waiver,
    "allowances": Allowance,
}
MAX_QUARANTINE_ROWS = 25
MAX_QUARANTINE_DAYS = 90


def load_decisions(base_tip: Tree, extra_files: Sequence[Path] = ()) -> Decisions:
    committed = [path for path in DECISION_PATHS if path in base_tip and path != QUARANTINE]
    documents = {path: parse(path, base_tip[path].data) for path in committed}
    documents |= {str(path.absolute()): read_document(path) for path in extra_files}
    rows: dict[str, list[Any]] = {key: [] for key in ROW_KINDS}
    for name, document in documents.items():
        for key, found in validate(name, document, ROW_KINDS).items():
            rows[key] += found
    return Decisions(**rows, quarantine=_quarantine(base_tip))


def read_document(path: Path) -> dict[str, Any]:
    try:
        return parse(str(path), path.read_bytes())
    except OSError as error:
        raise _bad(
            str(path),
            f"cannot be read ({error.strerror})",
            "Check the path. `patchgate accept` and `patchgate review` write this file.",
        ) from None


def parse(name: str, data: bytes) -> dict[str, Any]:
    try:
        document = json.loads(decode(data).rstrip() or "{}", object_pairs_hook=_keys)
    except json.JSONDecodeError as error:
        raise _bad(
            name,
            f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})",
            "JSON needs straight double quotes, and allows no comments or trailing commas.",
        ) from None
    except (ValueError, RecursionError) as error:
        raise _bad(name, str(error), "Correct it, and save the file as UTF-8.") from None
    own_key = OWN_KEY.get(f".patchgate/{Path(name).name}")
    if isinstance(document, list) and own_key:
        return {own_key: document}
    if not isinstance(document, dict):
        raise _bad(name, "not a JSON object", f'Write {{"{own_key or "allowed_diffs"}": [...]}}.')
    return document


def validate(
    name: str, document: Mapping[str, Any], kinds: Mapping[str, type[Row]]
) -> dict[str, list[Any]]:
    rows = {}
    for key, entries in document.items():
        if key not in kinds:
            match = nearest(key, kinds)
            fix = f"Did you mean `{match}`?" if match else f"Use {', '.join(kinds)}."
            raise _bad(name, f"unknown key `{key}`", fix)
        if not isinstance(entries, list):
            raise _bad(name, f"`{key}` is not a list", "Put its entries between [ and ].")
        rows[key] = [
            _row(f"{name}, {key} entry {number}", entry, kinds[key])
            for number, entry in enumerate(entries, 1)
        ]
    return rows


def _keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # JSON readers keep the last of two equal keys, which would drop decisions silently.
    if repeated := _repeated(key for key, _ in pairs):
        raise ValueError(f"the key `{repeated}` appears twice in one object")
    return dict(pairs)


def _row(where: str, entry: object, kind: type[Row]) -> Row:
    try:
        return kind.model_validate(entry)
    except ValidationError as error:
        keys = ("test_id", "probe_id", "fixture", "finding", "path")
        names = [entry[key] for key in keys if entry.get(key)] if isinstance(entry, dict) else []
        where += f" ({names[0]})" if names else ""
        raise _bad(where, *mistake(kind, error.errors())) from None


def _quarantine(tree: Tree) -> list[Quarantined]:
    if QUARANTINE not in tree:
        return []
    document = parse(QUARANTINE, tree[QUARANTINE].data)
    rows: list[Quarantined] = validate(QUARANTINE, document, {"items": Quarantined}).get(
        "items", []
    )
    if len(rows) > MAX_QUARANTINE_ROWS:
        cause = f"{len(rows)} items, and at most {MAX_QUARANTINE_ROWS} may be quarantined"
        raise _bad(QUARANTINE, cause, "Fix some of them and remove their entries.")
    if repeated := _repeated(row.item for row in rows):
        raise _bad(QUARANTINE, f"{repeated} is listed twice", "Remove one of the entries.")
    for number, row in enumerate(rows, 1):
        _check_dates(f"{QUARANTINE}, items entry {number} ({row.item})", row)
    return rows


def _check_dates(where: str, row: Quarantined) -> None:
    # It is already tomorrow in some time zones. Any later start would get around the cap.
    if row.first_seen > datetime.now(UTC).date() + timedelta(days=1):
        raise _bad(where, f"`first_seen` is {row.first_seen}", "It cannot be in the future.")
    latest = row.first_seen + timedelta(days=MAX_QUARANTINE_DAYS)
    if not row.first_seen <= row.expires <= latest:
        raise _bad(
            where,
            f"`expires` is {row.expires}",
            f"A quarantine lasts at most {MAX_QUARANTINE_DAYS} days: "
            f"choose a day from {row.first_seen} to {latest}.",
        )


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def _bad(where: str, cause: str, fix: str) -> UsageError:
    return UsageError("bad-decisions", f"{where}: {cause}.", fix)

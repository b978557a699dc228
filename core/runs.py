"""Reports in the store, found again by their id or the start of it."""

import re
import secrets
from typing import Any

from .errors import UsageError
from .report import SCHEMA, BatchReport, Report
from .store import Store

FOLDERS = {"run": "runs", "batch": "batches"}


def new_id() -> str:
    return secrets.token_hex(6)


def save_report(store: Store, report: Report) -> None:
    store.put_record(f"runs/{report.run}.json", report.model_dump())


def save_batch(store: Store, batch: BatchReport) -> None:
    store.put_record(f"batches/{batch.batch}.json", batch.model_dump())


def load_report(store: Store, run: str) -> Report:
    return Report.model_validate(_find(store, "run", run))


def load_batch(store: Store, batch: str) -> BatchReport:
    return BatchReport.model_validate(_find(store, "batch", batch))


def _find(store: Store, noun: str, start: str) -> Any:
    is_id = re.fullmatch("[0-9a-f]+", start)
    keys = store.objects.keys(f"{FOLDERS[noun]}/{start}") if is_id else []
    if not keys:
        raise UsageError(
            "unknown-run",
            f"{store.url} holds no {noun} whose id starts with {start!r}.",
            f"Copy the id from the {noun}'s last line, and pass the same --store as then.",
        )
    if len(keys) > 1:
        raise UsageError(
            "unknown-run",
            f"{len(keys)} ids start with {start!r}.",
            f"Give more of the {noun}'s id.",
        )
    record = store.get_record(keys[0])
    if record["schema"] > SCHEMA:
        raise UsageError(
            "store-too-new",
            f"That {noun} has schema {record['schema']}, and this patchgate reads up to {SCHEMA}.",
            "Upgrade patchgate.",
        )
    return record

"""Reports in the store, found again by their id or the start of it."""

import re
import secrets
import time
from typing import Any

from patchgate.core.digest import digest_of
from patchgate.core.errors import UsageError
from patchgate.core.models.backtest import Backtest
from patchgate.core.models.calibration import Calibration
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.models.report import SCHEMA, BatchReport, Report
from patchgate.core.store import Store, format_too_new_error

FOLDERS = {
    "run": "runs",
    "batch": "batches",
    "log": "logs",
    "calibration": "calibrations",
    "backtest": "backtests",
    "eval": "evals",
}
ID_LENGTH = 12


def new_id() -> str:
    return secrets.token_hex(ID_LENGTH // 2)


def save_report(store: Store, report: Report) -> bool:
    """Store a report. Return False if the run has one already, which then stands."""
    return store.put_record(f"runs/{report.run}.json", report.model_dump())


def save_batch(store: Store, batch: BatchReport) -> None:
    store.put_record(f"batches/{batch.batch}.json", batch.model_dump())


def load_report(store: Store, run: str) -> Report:
    """Load a run's report.

    `patchgate runs` lists a check under the id of its batch of one, so that id works too.
    """
    try:
        return Report.model_validate(_load_record(store, "run", run))
    except UsageError:
        if exists(store, "run", run) or not exists(store, "batch", run):
            raise
    if len(reports := load_batch(store, run).reports) == 1:
        return reports[0]
    remedy = f"Give the run of one of its patches, which `patchgate show {run}` lists."
    raise UsageError("unknown-run", f"{run} is a batch.", remedy)


def load_batch(store: Store, batch: str) -> BatchReport:
    return BatchReport.model_validate(_load_record(store, "batch", batch))


def save_calibration(store: Store, project: str, found: Calibration) -> None:
    store.put_record(f"calibrations/{found.calibration}.json", found.model_dump())
    now = f"{time.time_ns():020}"
    store.put_record(f"{_calibrations_folder(project)}{now}.json", found.calibration)


def load_calibration(store: Store, id: str) -> Calibration:
    return Calibration.model_validate(_load_record(store, "calibration", id))


def load_last_calibration(store: Store, project: str) -> Calibration | None:
    """Return the project's newest calibration that was not inconclusive."""
    newest_first = reversed(store.objects.keys(_calibrations_folder(project)))
    found = (load_calibration(store, store.get_record(key)) for key in newest_first)
    return next((one for one in found if one.verdict != "inconclusive"), None)


def _calibrations_folder(project: str) -> str:
    return f"projects/{digest_of(project)[:24]}/calibrations/"


def save_backtest(store: Store, backtest: Backtest) -> None:
    store.put_record(f"backtests/{backtest.backtest}.json", backtest.model_dump())


def load_backtest(store: Store, id: str) -> Backtest:
    return Backtest.model_validate(_load_record(store, "backtest", id))


def save_evaluation(store: Store, found: Evaluation) -> None:
    store.put_record(f"evals/{found.evaluation}.json", found.model_dump())


def load_evaluation(store: Store, id: str) -> Evaluation:
    return Evaluation.model_validate(_load_record(store, "eval", id))


def load_judged(store: Store, id: str) -> Report | Evaluation:
    """Load the report or the eval that gave one change its verdict."""
    is_eval = exists(store, "eval", id) and not exists(store, "run", id)
    return load_evaluation(store, id) if is_eval else load_report(store, id)


def save_log(store: Store, run: str, text: str) -> None:
    store.put_record(f"logs/{run}.json", {"schema": SCHEMA, "text": text})


def load_log(store: Store, run: str, missing_ok: bool = False) -> str:
    return (
        ""
        if missing_ok and not exists(store, "log", run)
        else _load_record(store, "log", run)["text"]
    )


def exists(store: Store, noun: str, start: str) -> bool:
    """Whether the store has a record of this kind whose id starts like this."""
    return any(
        store.objects.read(key) is not None for key in _list_candidate_keys(store, noun, start)
    )


def _list_candidate_keys(store: Store, noun: str, start: str) -> list[str]:
    """Return the keys to try. A whole id needs no listing, which is slow in a large store."""
    if not re.fullmatch("[0-9a-f]+", start):
        return []
    prefix = f"{FOLDERS[noun]}/{start}"
    return [f"{prefix}.json"] if len(start) == ID_LENGTH else store.objects.keys(prefix)


def _load_record(store: Store, noun: str, start: str) -> Any:
    keys = _list_candidate_keys(store, noun, start)
    if len(keys) > 1:
        raise UsageError(
            "unknown-run",
            f"{len(keys)} ids start with {start!r}.",
            f"Give more of the {noun}'s id.",
        )
    record = store.get_record(keys[0]) if keys else None
    if record is None:
        raise UsageError(
            "unknown-run",
            f"{store.url} holds no {noun} whose id starts with {start!r}.",
            f"Copy the id from the {noun}'s last line, and pass the same --store as then.",
        )
    return require_readable(record, noun)


def require_readable(record: Any, noun: str) -> Any:
    """Return the record, unless a newer patchgate wrote it."""
    if record["schema"] > SCHEMA:
        raise format_too_new_error(f"That {noun}", record["schema"], SCHEMA)
    return record

"""Removes old jobs from the store, and whatever only they needed."""

import re
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from patchgate.core.store import Store, StoredObject, history
from patchgate.core.store.history import MAX_STABILITY_RECORDS
from patchgate.core.store.runs import require_readable

COLLECTING = "collecting garbage"
DAY = 86_400
IDLE_DAYS = 2
"""An unfinished job that has written nothing for so long is taken for dead."""
# What points to a thing goes before it, so that a sweep that is cut short leaves nothing damaged.
# A job goes last, so that the next sweep finds the rest.
ORDER = ("history", "batches", "runs", "logs", "evidence", "baselines", "trees", "jobs")
OURS = re.compile(
    r"(runs|logs|batches|calibrations)/[0-9a-f]{12}\.json|(jobs|samples)/[0-9a-f]{12}/.+"
    r"|(baselines|evidence)/[0-9a-f]{24}/.+|trees/[0-9a-f]{64}/.+|drafts/[0-9a-f]{32}"
    r"|quarantine/\d{8}T\d+-[0-9a-f]{12}\.json|flow-runs/[0-9a-f-]{36}\.json|"
    + history.SUMMARY_KEY.pattern
)
"""A store may share its folder or bucket with other things."""


@dataclass(frozen=True)
class Swept:
    removed: list[StoredObject]
    kept: int
    running: int


def collect(store: Store, keep_days: float, dry_run: bool) -> Swept:
    with store.lock(COLLECTING):
        swept = _garbage(store, time.time(), keep_days)
        for one in () if dry_run else swept.removed:
            store.objects.delete(one.key)
    return swept


def _garbage(store: Store, now: float, keep_days: float) -> Swept:
    folders: dict[str, dict[str, list[StoredObject]]] = defaultdict(lambda: defaultdict(list))
    for one in (one for one in store.objects.listing("") if OURS.fullmatch(one.key)):
        top, _, rest = one.key.partition("/")
        name = history.read_job_id(one.key) if top == "history" else rest.partition("/")[0]
        folders[top][name.removesuffix(".json")].append(one)
    own_runs = {
        id: {PurePosixPath(o.key).stem for o in held} for id, held in folders["jobs"].items()
    }
    reports = {
        id: [o for run in own for o in folders["runs"].get(run, ())] for id, own in own_runs.items()
    }
    idle = {
        id: now - max(o.written for o in held + reports[id]) for id, held in folders["jobs"].items()
    }
    done = {id for id, held in folders["jobs"].items() if any(map(_is_done, held))}
    running = {id for id in idle.keys() - done if idle[id] < IDLE_DAYS * DAY}
    kept = running | {id for id in idle if idle[id] < keep_days * DAY}
    gone = idle.keys() - kept
    jobs = [require_readable(job, "batch") for job in _records(store, kept, "job").values() if job]
    frozen = _records(store, kept, "frozen")
    trees = {job[part].split("/")[1] for job in jobs for part in ("tree", "oracles")}
    baselines = {record["baseline"] for record in frozen.values() if record}
    if not all(frozen[id] for id in running):
        # A job that has yet to freeze may be about to choose any of them.
        baselines = {*folders["baselines"], *folders["evidence"]}
    runs = {run for id in gone for run in own_runs[id]}
    unwanted = {
        **dict.fromkeys(("batches", "jobs"), gone),
        **dict.fromkeys(("runs", "logs"), runs),
        **{top: folders[top].keys() - baselines for top in ("baselines", "evidence")},
        # Calibrations are small, and stay for the trend.
        "history": gone - folders["calibrations"].keys(),
        "trees": folders["trees"].keys() - trees,
    }
    removed = [
        one
        for top in ORDER
        for name in sorted(unwanted[top])
        for one in sorted(folders[top].get(name, ()), key=_turn)
    ]
    removed += [one for held in folders["quarantine"].values() for one in held][
        :-MAX_STABILITY_RECORDS
    ]
    # An eval's report stays, as a calibration's does.
    for held in folders["samples"].values():
        days = keep_days if any(map(_is_done, held)) else max(keep_days, IDLE_DAYS)
        if now - max(one.written for one in held) > days * DAY:
            removed += sorted(held, key=_turn)
    leftovers = (
        o for top in ("drafts", "flow-runs") for held in folders[top].values() for o in held
    )
    removed += [one for one in leftovers if now - one.written > IDLE_DAYS * DAY]
    return Swept(removed, len(kept), len(running))


def _records(store: Store, jobs: set[str], name: str) -> dict[str, Any]:
    return {id: store.get_record(f"jobs/{id}/{name}.json") for id in jobs}


def _is_done(one: StoredObject) -> bool:
    return one.key.endswith("/done.json")


def _turn(one: StoredObject) -> tuple[bool, bool]:
    return _is_done(one), not one.key.endswith("/index.json")

"""A file of predictions in the shape that SWE-bench reads."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Literal

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff import read_patch
from patchgate.core.user_files.records import Record, read_records, read_text
from patchgate.tasks.generate.interface import Desk, Draft, Feedback, Generator, Order

SHAPE = 'Write one object a line: {"instance_id": "...", "model_patch": "diff --git ..."}.'


class Predictions(Generator):
    source: Literal["prediction"] = "prediction"
    path: str
    subfolder: str = ""

    def orders(self) -> list[Order]:
        """Several predictions for one instance are attempts at one task."""
        records = self._records()
        if all(map(_fault, records)):
            raise self._bad(records[0]) if records else self._error("holds no predictions")
        totals, seen = Counter(map(_instance, records)), Counter[str | None]()
        orders = []
        for index, record in enumerate(records):
            seen[task := _instance(record)] += 1
            name = f"{task}#{seen[task]}" if totals[task] > 1 else task
            model = record.first("model_name_or_path")
            orders.append(
                Order(
                    name=name if task and name else f"{Path(self.path).name}, {record.place}",
                    subject=str(index),
                    agent=model if isinstance(model, str) else None,
                    task=task,
                    attempt=seen[task] if task else 1,
                )
            )
        return orders

    def draft(self, order: Order, desk: Desk, feedback: Feedback | None) -> Draft:
        record = self._records()[int(order.subject)]
        if _fault(record):
            raise self._bad(record)
        return Draft(read_patch(order.name, _patch_of(record), desk.base, self.subfolder))

    def list_patches(self) -> list[bytes]:
        return [_patch_of(record) for record in self._records() if not _fault(record)]

    def _records(self) -> list[Record]:
        path = Path(self.path)
        return _parsed(path, path.stat().st_mtime_ns if path.exists() else 0)

    def _bad(self, record: Record) -> UsageError:
        return self._error(f"{record.place} {_fault(record)}")

    def _error(self, cause: str) -> UsageError:
        return UsageError("bad-predictions", f"{self.path}: {cause}.", SHAPE)


@lru_cache(maxsize=1)
def _parsed(path: Path, version: int) -> list[Record]:
    return read_records(read_text(path), "predictions", "instance_id")


def _patch_of(record: Record) -> bytes:
    return (record.fields["model_patch"] or "").encode("utf-8", "replace")


def _instance(record: Record) -> str | None:
    id = record.first("instance_id")
    return (str(id).strip() or None) if type(id) in (str, int) else None


def _fault(record: Record) -> str:
    if record.fault or not _instance(record):
        return record.fault or "has no `instance_id`"
    has_text = isinstance(record.fields.get("model_patch", 0), str | None)
    return "" if has_text else "has no text as `model_patch`"

"""A file of predictions in the shape that SWE-bench reads."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Literal

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff import read_patch
from patchgate.core.user_files.records import Record, read_records, read_text
from patchgate.tasks.generate.interface import (
    CandidateOrder,
    Draft,
    Generator,
    GeneratorContext,
    RepairRequest,
)

SHAPE = 'Write one object a line: {"instance_id": "...", "model_patch": "diff --git ..."}.'


class Predictions(Generator):
    source: Literal["prediction"] = "prediction"
    path: str
    subfolder: str = ""

    def orders(self) -> list[CandidateOrder]:
        """Several predictions for one instance are attempts at one task."""
        records = self._load_records()
        if all(map(_describe_fault, records)):
            raise self._record_error(records[0]) if records else self._error("holds no predictions")
        totals, seen = Counter(map(_get_instance_id, records)), Counter[str | None]()
        orders = []
        for index, record in enumerate(records):
            seen[task := _get_instance_id(record)] += 1
            name = f"{task}#{seen[task]}" if totals[task] > 1 else task
            model = record.first("model_name_or_path")
            orders.append(
                CandidateOrder(
                    name=name if task and name else f"{Path(self.path).name}, {record.place}",
                    subject=str(index),
                    agent=model if isinstance(model, str) else None,
                    task=task,
                    attempt=seen[task] if task else 1,
                )
            )
        return orders

    def draft(
        self, order: CandidateOrder, context: GeneratorContext, feedback: RepairRequest | None
    ) -> Draft:
        record = self._load_records()[int(order.subject)]
        if _describe_fault(record):
            raise self._record_error(record)
        return Draft(read_patch(order.name, _get_patch(record), context.base, self.subfolder))

    def list_patches(self) -> list[bytes]:
        return [
            _get_patch(record) for record in self._load_records() if not _describe_fault(record)
        ]

    def _load_records(self) -> list[Record]:
        path = Path(self.path)
        return _parse_file(path, path.stat().st_mtime_ns if path.exists() else 0)

    def _record_error(self, record: Record) -> UsageError:
        return self._error(f"{record.place} {_describe_fault(record)}")

    def _error(self, cause: str) -> UsageError:
        return UsageError("bad-predictions", f"{self.path}: {cause}.", SHAPE)


@lru_cache(maxsize=1)
def _parse_file(path: Path, version: int) -> list[Record]:
    """Parse the file. `version` only makes the cache notice that it has changed."""
    return read_records(read_text(path), "predictions", "instance_id")


def _get_patch(record: Record) -> bytes:
    return (record.fields["model_patch"] or "").encode("utf-8", "replace")


def _get_instance_id(record: Record) -> str | None:
    id = record.first("instance_id")
    return (str(id).strip() or None) if type(id) in (str, int) else None


def _describe_fault(record: Record) -> str:
    if record.fault or not _get_instance_id(record):
        return record.fault or "has no `instance_id`"
    has_text = isinstance(record.fields.get("model_patch", 0), str | None)
    return "" if has_text else "has no text as `model_patch`"

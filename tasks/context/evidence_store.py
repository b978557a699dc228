"""One candidate's evidence in the store: a record per gate, and its rows as a Parquet table."""

import threading
from typing import Any

from patchgate.core.models.evidence import Evidence
from patchgate.core.store import Store

tables_loaded = threading.Event()


def load_tables_in_background() -> None:
    """polars and pandera take a second to load, which can pass while a sandbox works."""
    if not tables_loaded.is_set():
        threading.Thread(target=_load_tables, name="load-tables").start()


def _load_tables() -> None:
    from patchgate.core.store.tables import to_parquet

    to_parquet("candidates", [])
    tables_loaded.set()


class EvidenceStore:
    def __init__(self, store: Store, baseline: str, key: str) -> None:
        self._store = store
        self._folder = f"evidence/{baseline}/{key}"

    def has(self, gate: str) -> bool:
        return self._store.get_record(f"{self._folder}/{gate}.json") is not None

    def get(self, gate: str) -> Evidence | None:
        record = self._store.get_record(f"{self._folder}/{gate}.json")
        if record is None:
            return None
        if table := record.pop("table"):
            from patchgate.core.store.tables import from_parquet

            record["rows"] = from_parquet(gate, self._store.get_blob(table))
        return Evidence.model_validate(record)

    def put(self, gate: str, evidence: Evidence) -> None:
        table = None
        if evidence.rows:
            from patchgate.core.store.tables import to_parquet

            parquet = to_parquet(gate, evidence.rows)
            table = self._store.put_blob(f"{self._folder}/{gate}", parquet, ".parquet")
        record = evidence.model_dump(exclude={"rows"}) | {"table": table}
        self._store.put_record(f"{self._folder}/{gate}.json", record)

    def get_shared(self, name: str) -> list[Any] | None:
        """The value in a list of one, since None is a value too."""
        return self._store.get_record(f"{self._folder}/shared/{name}.json")

    def put_shared(self, name: str, value: object) -> None:
        self._store.put_record(f"{self._folder}/shared/{name}.json", [value])

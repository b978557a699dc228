"""One candidate's evidence in the store: a record per gate, and its rows as a Parquet table."""

from typing import Any

from patchgate.core.models.evidence import Evidence
from patchgate.core.models.table import Table
from patchgate.core.store import Store
from patchgate.core.store.tables import get_table, put_table


class EvidenceStore:
    """A gate's table has the gate's name, so the table also says whose evidence is meant."""

    def __init__(self, store: Store, baseline: str, key: str) -> None:
        self._store = store
        self._folder = f"evidence/{baseline}/{key}"

    def has(self, gate: str) -> bool:
        return self._store.get_record(f"{self._folder}/{gate}.json") is not None

    def get(self, table: Table) -> Evidence | None:
        record = self._store.get_record(f"{self._folder}/{table.name}.json")
        if record is None:
            return None
        if key := record.pop("table"):
            record["rows"] = get_table(self._store, key, table)
        return Evidence.model_validate(record)

    def put(self, table: Table, evidence: Evidence) -> None:
        key = put_table(self._store, self._folder, table, evidence.rows) if evidence.rows else None
        record = evidence.model_dump(exclude={"rows"}) | {"table": key}
        self._store.put_record(f"{self._folder}/{table.name}.json", record)

    def get_shared(self, name: str) -> list[Any] | None:
        """Return the value in a list of one, so that a stored None differs from a missing value."""
        return self._store.get_record(f"{self._folder}/shared/{name}.json")

    def put_shared(self, name: str, value: object) -> None:
        self._store.put_record(f"{self._folder}/shared/{name}.json", [value])

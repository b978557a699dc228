"""The quarantine ledger in a checkout, for the commands that keep it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from patchgate.core.decisions.files import (
    LEDGER,
    check_ledger,
    checked_row,
    read_document,
    validate,
)
from patchgate.core.decisions.rows import Quarantined
from patchgate.core.decisions.writing import editing, locate_decisions
from patchgate.core.settings.loading import settings_on_disk


class Ledger:
    def __init__(self, project: Path) -> None:
        self.settings = settings_on_disk(project)
        self.path = locate_decisions(project, self.settings.files.quarantine)

    def rows(self) -> list[Quarantined]:
        """Past the caps too, so that a ledger which breaks them can be listed and pruned."""
        return self._rows_of(read_document(self.path, "items")) if self.path.exists() else []

    def add(self, entry: dict[str, Any]) -> Quarantined:
        """An item that is listed already is renewed, and keeps its first day."""
        with editing(self.path, "items") as document:
            rows, new = self._rows_of(document), checked_row("The new entry", entry, Quarantined)
            same = (at for at, r in enumerate(rows) if (r.kind, r.item) == (new.kind, new.item))
            at = next(same, len(rows))
            if at < len(rows):
                new = new.model_copy(update={"first_seen": rows[at].first_seen})
            rows[at : at + 1] = [new]
            check_ledger(str(self.path), rows, self.settings.quarantine)
            written = new.model_dump(mode="json", exclude_none=True)
            document.setdefault("items", [])[at : at + 1] = [written]
        return new

    def remove(self, unwanted: Callable[[Quarantined], bool]) -> None:
        with editing(self.path, "items") as document:
            pairs = zip(document.get("items", []), self._rows_of(document), strict=True)
            document["items"] = [entry for entry, row in pairs if not unwanted(row)]

    def _rows_of(self, document: dict[str, Any]) -> list[Quarantined]:
        return validate(str(self.path), document, LEDGER).get("items", [])

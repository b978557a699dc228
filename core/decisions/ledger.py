"""The quarantine ledger in a checkout, for the commands that keep it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from patchgate.core.decisions.files import (
    LEDGER,
    check_ledger,
    parse_entry,
    read_document,
    validate,
)
from patchgate.core.decisions.rows import Quarantined
from patchgate.core.decisions.writing import edit_document, locate_decisions
from patchgate.core.settings.loading import load_settings_from_disk


class Ledger:
    def __init__(self, project: Path) -> None:
        self.settings = load_settings_from_disk(project)
        self.path = locate_decisions(project, self.settings.files.quarantine)

    def rows(self) -> list[Quarantined]:
        """Read the entries without checking the limits, so that too many can be pruned."""
        return self._read_rows(read_document(self.path, "items")) if self.path.exists() else []

    def add(self, entry: dict[str, Any]) -> Quarantined:
        """Add an entry. If its item is listed already, renew that entry and keep its first day."""
        with edit_document(self.path, "items") as document:
            rows = self._read_rows(document)
            new = parse_entry("The new entry", entry, Quarantined)
            same = (at for at, r in enumerate(rows) if (r.kind, r.item) == (new.kind, new.item))
            # Assigning to the slice at this index replaces the old entry, or else appends.
            at = next(same, len(rows))
            if at < len(rows):
                new = new.model_copy(update={"first_seen": rows[at].first_seen})
            rows[at : at + 1] = [new]
            check_ledger(str(self.path), rows, self.settings.quarantine)
            written = new.model_dump(mode="json", exclude_none=True)
            document.setdefault("items", [])[at : at + 1] = [written]
        return new

    def remove(self, unwanted: Callable[[Quarantined], bool]) -> None:
        with edit_document(self.path, "items") as document:
            pairs = zip(document.get("items", []), self._read_rows(document), strict=True)
            document["items"] = [entry for entry, row in pairs if not unwanted(row)]

    def _read_rows(self, document: dict[str, Any]) -> list[Quarantined]:
        return validate(str(self.path), document, LEDGER).get("items", [])

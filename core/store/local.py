"""Objects as files in a folder."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import Outage


class LocalObjects:
    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, key: str) -> bytes | None:
        with self._reporting_outages():
            try:
                return (self._root / key).read_bytes()
            except FileNotFoundError:
                return None

    def create(self, key: str, data: bytes) -> bool:
        path = self._root / key
        draft = self._root / "drafts" / uuid.uuid4().hex
        with self._reporting_outages():
            if path.exists():
                return False
            draft.parent.mkdir(parents=True, exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(data)
                # A link appears whole and, unlike a rename, never replaces what is there.
                os.link(draft, path)
            except FileExistsError:
                return False
            finally:
                draft.unlink(missing_ok=True)
        return True

    def keys(self, prefix: str) -> list[str]:
        folder = self._root / prefix.rpartition("/")[0]
        with self._reporting_outages():
            files = (path for path in folder.rglob("*") if path.is_file())
            keys = (path.relative_to(self._root).as_posix() for path in files)
            return sorted(key for key in keys if key.startswith(prefix))

    def delete(self, key: str) -> None:
        with self._reporting_outages():
            (self._root / key).unlink(missing_ok=True)

    @contextmanager
    def _reporting_outages(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Outage(
                "store-unreachable",
                f"Cannot use the store at {self._root}: {error.strerror}.",
                "Pass a writable folder with free space as --store.",
            ) from error

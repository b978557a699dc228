"""Write-once records and blobs, each checked against its SHA-256 when it is read."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, Protocol

from patchgate.core.digest import digest_of, sha256
from patchgate.core.errors import CannotJudge, Outage, UsageError
from patchgate.core.interrupt import stop_if_interrupted

FORMAT = 1
FORMAT_KEY = "format.json"


class Listed(NamedTuple):
    key: str
    size: int
    written: float
    """Seconds since 1970."""


class Objects(Protocol):
    """Bytes by key. Every method raises Outage when the storage does not answer."""

    def read(self, key: str) -> bytes | None: ...

    def create(self, key: str, data: bytes) -> bool:
        """Write all of it or none. False when the key is taken, whose bytes then stay."""
        ...

    def keys(self, prefix: str) -> list[str]:
        """Every key that starts with the prefix, sorted."""
        ...

    def listing(self, prefix: str) -> list[Listed]:
        """The same keys, with their sizes and times."""
        ...

    def delete(self, key: str) -> None: ...

    def lease(self, name: str) -> AbstractContextManager[object]:
        """Excludes other machines, which a file lock may not."""
        ...

    def impatient(self) -> AbstractContextManager[object]:
        """Inside it, an outage is raised without waiting for it to pass."""
        ...


class Damaged(CannotJudge):
    """A stored object is not what was written."""


class Unwritten(UsageError):
    """No run has used this store yet."""


class Store:
    def __init__(self, url: str, objects: Objects, locks: Path) -> None:
        self.url = url
        self.objects = objects
        self._locks = locks

    def check_format(self, create: bool = True) -> None:
        stamp = self.objects.read(FORMAT_KEY)
        if stamp is None and not create:
            cause = f"{self.url} is no store: patchgate has never written there."
            raise Unwritten("bad-store", cause, "Pass the --store that your runs use.")
        if stamp is None:
            self.objects.create(FORMAT_KEY, json.dumps({"format": FORMAT}).encode())
            return
        try:
            found = int(json.loads(stamp)["format"])
        except (ValueError, TypeError, KeyError):
            raise UsageError(
                "bad-store",
                f"{self.url} holds a {FORMAT_KEY} that patchgate did not write.",
                "Pass an empty folder or prefix as --store.",
            ) from None
        if found > FORMAT:
            raise too_new(self.url, found, FORMAT)

    def put_record(self, key: str, value: object) -> bool:
        """Store JSON under a key. False when another writer came first."""
        # Stopping a run kills its sandboxes, and what a gate makes of that is not evidence.
        stop_if_interrupted()
        return self.objects.create(key, _sealed(key, json.dumps(value).encode()))

    def get_record(self, key: str) -> Any:
        """None when there is no such record."""
        data = self.objects.read(key)
        if data is None:
            return None
        payload = data.partition(b"\n")[2].removesuffix(b"}\n")
        if data != _sealed(key, payload):
            raise self._damaged(key, "does not match its SHA-256")
        return json.loads(payload)

    def put_blob(self, folder: str, data: bytes, suffix: str) -> str:
        """Store bytes under their SHA-256, so that other tools can open them as they are."""
        key = f"{folder}/{sha256(data)}{suffix}"
        self.objects.create(key, data)
        return key

    def get_blob(self, key: str) -> bytes:
        data = self.objects.read(key)
        if data is None:
            raise self._damaged(key, "is missing")
        if sha256(data) != PurePosixPath(key).stem:
            raise self._damaged(key, "does not match its SHA-256")
        return data

    def delete_folder(self, folder: str) -> None:
        for key in self.objects.keys(f"{folder}/"):
            self.objects.delete(key)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Excludes other threads, processes and machines, and ends with its holder."""
        from filelock import FileLock

        lock = FileLock(self._locks / digest_of(self.url, name)[:32])
        try:
            lock.acquire()
        except OSError as error:
            raise Outage(
                "store-unreachable",
                f"Cannot take a lock in {self._locks}: {error.strerror}.",
                "Make that folder writable.",
            ) from error
        try:
            with self.objects.lease(digest_of(name)[:32]):
                yield
        finally:
            lock.release()

    def _damaged(self, key: str, how: str) -> Damaged:
        return Damaged(
            "store-damaged",
            f"{self.url}/{key} {how}, so it cannot be trusted.",
            "Run the check again with --refreeze, which discards this base's stored baseline "
            "and evidence and computes them anew.",
        )


def too_new(what: str, found: int, known: int) -> UsageError:
    return UsageError(
        "store-too-new",
        f"{what} has format {found}, and this patchgate reads up to format {known}.",
        "Upgrade patchgate, or pass another --store.",
    )


def _sealed(key: str, payload: bytes) -> bytes:
    # The key is part of the seal, so that one sound record cannot stand in for another.
    seal = sha256(key.encode() + b"\n" + payload)
    return b'{"sha256": "%s", "value":\n%s}\n' % (seal.encode(), payload)

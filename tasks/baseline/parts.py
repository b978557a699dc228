"""All that is known of one base in one environment, in parts that are each computed once.

A part is a blob under `parts/`. It counts once its entry under `manifest/` gives its SHA-256.
The manifest is a folder, so that workers can add to it without overwriting one another.
"""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from patchgate.core.digest import digest_of
from patchgate.core.models.base import Model
from patchgate.core.patch.tree import Tree
from patchgate.core.store import Store, StoreDamaged
from patchgate.core.store.files import get_files
from patchgate.core.version import code_digest

READER_THREADS = 8
MAX_CACHED_PART_BYTES = 256_000

Parser = Callable[[bytes], Any]


class ManifestEntry(Model):
    part: str
    blob: str
    job: str
    """The job that computed the part."""

    @property
    def sha256(self) -> str:
        return PurePosixPath(self.blob).stem


class EarlierBase(NamedTuple):
    """The project's last base before this one, in the same kind of environment."""

    baseline: "Baseline"
    tree: Tree


class Baseline:
    def __init__(
        self, store: Store, id: str, job: str, earlier: tuple[str, str] | None = None
    ) -> None:
        """`earlier` is the id of an earlier base's baseline, and the key of its tree."""
        self.id = id
        self._earlier = earlier
        self._store = store
        self._job = job
        self._folder = f"baselines/{id}"

    @cached_property
    def earlier(self) -> EarlierBase | None:
        """Its parts may spare work on this base. It is None if `gc` has removed it."""
        if not self._earlier:
            return None
        id, key = self._earlier
        try:
            tree = Tree({}).with_changes(get_files(self._store, key))
        except StoreDamaged:
            return None
        return EarlierBase(Baseline(self._store, id, self._job), tree)

    def peek(self, name: str, inputs: object) -> Any:
        """Return a part if it has been computed, and otherwise None."""
        return self._load({"": _name_entry(self._name_family(name, inputs), "")}).get("")

    def part(self, name: str, inputs: object, compute: Callable[[], Any]) -> Any:
        """Return JSON about the base, computed once for these inputs and shared by candidates."""
        return self.parts(name, [""], inputs, lambda _: {"": compute()})[""]

    def parts(
        self,
        name: str,
        keys: list[str],
        inputs: object,
        compute: Callable[[list[str]], Mapping],
        parse: Parser = json.loads,
    ) -> dict[str, Any]:
        """Return one part per key, and compute the missing ones together.

        `parse` reads each part's JSON in turn, so that large ones need not all be held as they are.
        """
        family = self._name_family(name, inputs)
        entries = {key: _name_entry(family, key) for key in keys}
        found = self._load(entries, parse)
        if len(found) < len(entries):
            with self._store.lock(family):
                found |= self._load({k: entries[k] for k in entries if k not in found}, parse)
                missing = {key: entries[key] for key in entries if key not in found}
                computed = dict(compute(list(missing))) if missing else {}
                for key, entry in missing.items():
                    self._add(entry, f"{name} {key}".strip(), computed.pop(key))
                # Read back, because a worker on another machine may have written first.
                found |= self._load(missing, parse)
        return {key: found[key] for key in keys}

    def manifest(self) -> list[ManifestEntry]:
        keys = self._store.objects.keys(f"{self._folder}/manifest/")
        with ThreadPoolExecutor(READER_THREADS) as pool:
            records = pool.map(self._store.get_record, keys)
            return [ManifestEntry.model_validate(record) for record in records if record]

    def verify(self) -> list[ManifestEntry]:
        """Check every byte of the baseline against the manifest, and return the manifest."""
        manifest = self.manifest()
        stored = self._store.objects.keys(f"{self._folder}/parts/")
        with ThreadPoolExecutor(READER_THREADS) as pool:
            list(pool.map(self._verify_blob, sorted({*stored, *(e.blob for e in manifest)})))
        return manifest

    def discard(self) -> None:
        """Drop the baseline, and the evidence that was drawn from it."""
        self._store.delete_folder(f"evidence/{self.id}")
        self._store.delete_folder(self._folder)

    def _name_family(self, name: str, inputs: object) -> str:
        # A job that is resumed after an upgrade keeps its baseline's id, so the id is not enough.
        return f"{self._folder}/manifest/{digest_of(name, inputs, code_digest())[:24]}"

    def _verify_blob(self, key: str) -> None:
        self._store.get_blob(key)

    def _add(self, entry: str, part: str, value: object) -> None:
        blob = self._store.put_blob(f"{self._folder}/parts", json.dumps(value).encode(), ".json")
        self._store.put_record(entry, {"part": part, "blob": blob, "job": self._job})

    def _load(self, entries: Mapping[str, str], parse: Parser = json.loads) -> dict[str, Any]:
        found = {}
        for key, entry in entries.items():
            with suppress(_PartMissing):
                blob = _read_part(self._store, self._job, entry)
                found[key] = parse(blob if isinstance(blob, bytes) else self._store.get_blob(blob))
        return found


def _name_entry(family: str, key: str) -> str:
    return f"{family}-{digest_of(key)[:24]}.json"


class _PartMissing(Exception):
    """The part is not stored yet. `lru_cache` would remember None, but not an exception."""


@lru_cache(maxsize=256)
def _read_part(store: Store, job: str, entry: str) -> bytes | str:
    """Return a small part's bytes, or a large one's key. `job` makes each job read them anew."""
    record = store.get_record(entry)
    if record is None:
        raise _PartMissing
    data = store.get_blob(record["blob"])
    return data if len(data) <= MAX_CACHED_PART_BYTES else record["blob"]

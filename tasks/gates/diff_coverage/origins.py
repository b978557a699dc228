"""Finds the file of the base that each changed file should be compared with."""

from collections import Counter
from collections.abc import Sequence

from patchgate.core.patch.tree import Changes, Tree

MIN_SHARE_IN_COMMON = 0.5
MAX_FILES_COMPARED = 200


def find_origins(base: Tree, changes: Changes, deleted: Sequence[str]) -> dict[str, str | None]:
    """Return each file's own path, the deleted file that it was moved from, or None if new."""
    found: dict[str, str | None] = {path: path for path in changes if path in base}
    added = {path: file for path, file in changes.items() if file and path not in base}
    by_digest = {base[path].digest: path for path in deleted}
    found |= {path: by_digest.pop(file.digest, None) for path, file in added.items()}
    unclaimed = [path for path in deleted if by_digest.get(base[path].digest) == path]
    sources = {path: _count_lines(base[path].data) for path in unclaimed[:MAX_FILES_COMPARED]}
    for path, file in added.items():
        if found[path] is None and sources:
            found[path] = _take_closest(sources, _count_lines(file.data))
    return found


def _count_lines(data: bytes) -> Counter[bytes]:
    return Counter(filter(None, map(bytes.strip, data.splitlines())))


def _take_closest(sources: dict[str, Counter[bytes]], lines: Counter[bytes]) -> str | None:
    def share(path: str) -> float:
        return (sources[path] & lines).total() / max(sources[path].total(), lines.total(), 1)

    best = max(sources, key=share)
    if share(best) < MIN_SHARE_IN_COMMON:
        return None
    del sources[best]
    return best

"""Where baselines, evidence and reports are kept: a local folder or S3, with one layout."""

from functools import cache
from pathlib import Path

from patchgate.core.errors import UsageError
from patchgate.core.folders import cache_folder
from patchgate.core.store.local import LocalObjects
from patchgate.core.store.store import Damaged, Listed, Store, Unwritten, too_new
from patchgate.core.user_files.output_files import resolve_output

__all__ = [
    "Damaged",
    "Listed",
    "Store",
    "Unwritten",
    "absolute_url",
    "open_store",
    "store_at",
    "too_new",
]


def open_store(url: str | None, create: bool = True) -> Store:
    """Open a folder or `s3://bucket/prefix`, and make sure that this version can read it."""
    store = store_at(absolute_url(url))
    # A store that is down from the start is more likely a wrong address than an outage.
    with store.objects.impatient():
        store.check_format(create)
    return store


@cache
def store_at(url: str) -> Store:
    """The store behind a reference, whose URL came from `open_store`."""
    if url.startswith("s3://"):
        from patchgate.core.store.s3 import S3Objects

        return Store(url, S3Objects(url), locks=cache_folder() / "locks")
    return Store(url, LocalObjects(Path(url)), locks=Path(url, "locks"))


def absolute_url(url: str | None) -> str:
    if not url:
        return str(cache_folder() / "store")
    if url.startswith("s3://"):
        return url.rstrip("/")
    folder = url.removeprefix("file://")
    if "://" in folder:
        raise UsageError(
            "bad-store",
            f"{url} is not a kind of store that patchgate knows.",
            "Pass a folder or s3://bucket/prefix as --store.",
        )
    return str(resolve_output(Path(folder).expanduser()))

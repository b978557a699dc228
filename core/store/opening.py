"""Opens the store that a URL names."""

from functools import cache
from pathlib import Path

from patchgate.core.errors import UsageError
from patchgate.core.folders import cache_folder
from patchgate.core.store.local import LocalObjects
from patchgate.core.store.store import Store
from patchgate.core.user_files.output_files import resolve_output


def open_store(url: str | None, create: bool = True) -> Store:
    """Open a folder or `s3://bucket/prefix`, and make sure that this version can read it."""
    store = store_at(absolute_url(url))
    # A store that is down from the start is more likely a wrong address than an outage.
    with store.objects.impatient():
        store.check_format(create)
    return store


@cache
def store_at(url: str) -> Store:
    """Return the store behind a URL that `open_store` has already checked."""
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

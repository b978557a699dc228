"""Trees and patches in the store, as zip archives."""

import io
import zipfile
from typing import cast

from patchgate.core.patch.tree import Changes, File, Mode
from patchgate.core.store.store import Store

DELETED = "deleted"


def put_files(store: Store, folder: str, files: Changes) -> str:
    """Store the files unless the folder has them already, and return their blob's key."""
    index = f"{folder}/index.json"
    if store.get_record(index) is None:
        store.put_record(index, put_own_files(store, folder, files))
    return store.get_record(index)


def put_own_files(store: Store, folder: str, files: Changes) -> str:
    """Store files that no other job will look for, and return their blob's key."""
    return store.put_blob(folder, _make_zip(files), ".zip")


def get_files(store: Store, key: str) -> dict[str, File | None]:
    files: dict[str, File | None] = {}
    with zipfile.ZipFile(io.BytesIO(store.get_blob(key))) as archive:
        for entry in archive.infolist():
            mode, _, path = entry.comment.decode("utf-8", "surrogateescape").partition(" ")
            files[path] = None if mode == DELETED else File(archive.read(entry), cast(Mode, mode))
    return files


def _make_zip(files: Changes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, file in files.items():
            # Zip names must be valid UTF-8 and git's need not be, so the comment has the true one.
            entry = zipfile.ZipInfo(path.encode("utf-8", "backslashreplace").decode())
            mode = file.mode if file else DELETED
            entry.comment = f"{mode} {path}".encode("utf-8", "surrogateescape")
            archive.writestr(entry, file.data if file else b"", zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()

"""Keeps, beside a job, what turns its files as git stores them into files as tests read them.

A job's tree and a context's patch have the form of a checkout, with Git LFS content and converted
line ends. What is shown, exported or landed has the form in which git stores it.
"""

from dataclasses import replace
from pathlib import Path

from patchgate.core.patch.model import Patch
from patchgate.core.patch.tree import Tree
from patchgate.core.repository.checkout import Checkout
from patchgate.core.repository.ignored import find_ignored
from patchgate.core.settings.schema import Settings
from patchgate.core.store.files import get_files, put_own_files
from patchgate.tasks.submit.job import JobRef

LFS_SHARE = 8
"""Git LFS content may fill an eighth of a sandbox, which holds several copies of the tree."""


def compute_max_lfs_bytes(settings: Settings) -> int:
    return (min(settings.limits.disk_mb, settings.limits.memory_mb) << 20) // LFS_SHARE


def save_checkout(job: JobRef, checkout: Checkout) -> None:
    job.store.put_record(f"jobs/{job.id}/checkout.json", checkout.model_dump())


def load_checkout(job: JobRef) -> Checkout | None:
    record = job.store.get_record(f"jobs/{job.id}/checkout.json")
    return record and Checkout.model_validate(record)


def save_converted_files(job: JobRef, patch: Patch, base: Tree, settings: Settings) -> None:
    """Store those of a candidate's files that a checkout holds in another form than git does."""
    checkout = load_checkout(job)
    if checkout is None:
        return
    if files := checkout.convert_changes(base, patch.changes, compute_max_lfs_bytes(settings)):
        key = put_own_files(job.store, f"jobs/{job.id}/patches", files)
        job.store.put_record(_converted_files_key(job, patch), key)


def convert_for_checkout(job: JobRef, patch: Patch) -> Patch:
    """Return the patch with its files as a checkout would hold them."""
    key = job.store.get_record(_converted_files_key(job, patch))
    return replace(patch, changes={**patch.changes, **get_files(job.store, key)}) if key else patch


def drop_ignored_files(job: JobRef, patch: Patch) -> Patch:
    """Leave out the new files that git would ignore in the operator's own checkout."""
    checkout, base = load_checkout(job), job.load_whole_base()
    new = [path for path in patch.changes if path not in base]
    if not (checkout and new):
        return patch
    ignored = find_ignored(Path(checkout.folder), new, checkout.is_plain_directory)
    kept = {path: file for path, file in patch.changes.items() if path not in ignored}
    return replace(patch, changes=kept)


def _converted_files_key(job: JobRef, patch: Patch) -> str:
    files_alone = Patch(patch.name, patch.changes)
    return f"jobs/{job.id}/converted/{files_alone.digest}.json"

"""Puts everything that a job's stages will read into the store."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from patchgate.core.decisions import load_decisions
from patchgate.core.errors import UsageError
from patchgate.core.models.report import BaseReport
from patchgate.core.patch.lfs import list_placeholders, missing_content_error
from patchgate.core.patch.tree import Tree
from patchgate.core.project.oracles import load_oracles, resolve_fixture_names
from patchgate.core.settings.commands import DEFAULT_CORPUS
from patchgate.core.settings.loading import load_settings
from patchgate.core.settings.schema import Settings
from patchgate.core.store import Store, StoreDamaged
from patchgate.core.store.files import get_files, put_files, put_own_files
from patchgate.core.store.runs import new_id
from patchgate.core.user_files.mistakes import find_repeated
from patchgate.tasks.generate.candidates import Inputs
from patchgate.tasks.generate.sources import AnyGenerator
from patchgate.tasks.submit.checkouts import (
    compute_max_lfs_bytes,
    save_checkout,
    save_converted_files,
)
from patchgate.tasks.submit.garbage import GARBAGE_LOCK
from patchgate.tasks.submit.job import Job, JobRef, Options, add_default_corpus, image_context_key


def submit(
    store: Store,
    inputs: Inputs,
    options: Options,
    decisions: Sequence[Path],
    generator: AnyGenerator | None = None,
    id: str | None = None,
) -> JobRef:
    """Read the settings, decisions and oracles, store them with the trees, and name the job."""
    orders = generator.orders() if generator else []
    if twice := find_repeated(order.name for order in orders):
        raise UsageError("bad-source", f"Two candidates are named {twice}.", "Rename one of them.")
    # Nobody has read a generated patch, so it must not fall back to less isolation unasked.
    if generator and generator.writes and options.sandbox == "auto":
        options = options.model_copy(update={"sandbox": "docker"})
    settings = load_settings(inputs.tip)
    decided = load_decisions(inputs.tip, decisions, settings)
    base, tip = _check_out(inputs, settings)
    oracles = load_oracles(tip, settings, decided)
    _require_lfs_content(oracles)
    decided = resolve_fixture_names(decided, oracles, settings)
    image_context = _read_image_context(tip, settings, options)
    # Thousands of fixtures would slow every sandbox down, and no build or test reads them here.
    corpus = (path for path in inputs.base if path.startswith(f"{DEFAULT_CORPUS}/"))
    tree = base.with_changes(dict.fromkeys([*settings.files.decisions, *corpus]))
    # What neither the tree nor the oracles hold is kept too, so that the base can be rebuilt.
    withheld = add_default_corpus(tree, oracles).changes_to(inputs.base)
    ref, now = JobRef(store_url=store.url, id=id or new_id()), datetime.now(UTC)
    # Until the job is stored, nothing tells `gc` that these trees are needed.
    with store.lock(GARBAGE_LOCK):
        job = Job(
            created=now.isoformat(),
            repository=inputs.url or str(inputs.repository),
            base=BaseReport(name=inputs.base_name, commit=inputs.base_commit),
            tag=inputs.tag,
            base_date=inputs.base_date,
            settings=settings,
            decisions=decided,
            today=now.date(),
            options=options,
            tree=_store_tree(store, tree, options),
            tree_digest=tree.digest,
            oracles=_store_tree(store, oracles, options),
            withheld=put_own_files(store, f"jobs/{ref.id}/patches", withheld) if withheld else None,
            prefix=inputs.prefix,
            surroundings=inputs.surroundings,
            given=[patch.name for patch in inputs.patches],
            generator=generator,
            orders=orders,
        )
        record = job.model_dump(by_alias=True)
        record |= job.model_dump(mode="json", include={"today", "base_date"})
        record["decisions"] = job.decisions.model_dump(mode="json", by_alias=True)
        if image_context:
            key = put_own_files(store, f"jobs/{ref.id}/patches", image_context)
            store.put_record(image_context_key(ref.id), key)
        save_checkout(ref, inputs.checkout)
        for patch in inputs.patches:
            save_converted_files(ref, patch, inputs.base, settings)
            ref.add_candidate(patch.name, patch)
        store.put_record(f"jobs/{ref.id}/job.json", record)
    return ref


def _check_out(inputs: Inputs, settings: Settings) -> tuple[Tree, Tree]:
    """Return the base and its tip, as a checkout would hold them."""
    max_lfs_bytes = compute_max_lfs_bytes(settings)
    base = inputs.checkout.convert_tree(inputs.base, max_lfs_bytes)
    if inputs.tip is inputs.base:
        return base, base
    return base, inputs.checkout.convert_tree(inputs.tip, max_lfs_bytes)


def _require_lfs_content(oracles: Tree) -> None:
    if missing := list_placeholders(oracles):
        raise missing_content_error(missing[0])


def _read_image_context(tip: Tree, settings: Settings, options: Options) -> Tree | None:
    """Return Docker's build context, if the sandbox is built from the team's own Dockerfile."""
    dockerfile = settings.environment.dockerfile
    if not dockerfile or options.image or options.sandbox == "local":
        return None
    from patchgate.containers.docker.dockerfile import context_of  # The SDK is slow to import.

    return context_of(tip, dockerfile)


def _store_tree(store: Store, tree: Tree, options: Options) -> str:
    """Store the tree and return its key. With --refreeze, a damaged copy is replaced first."""
    folder = f"trees/{tree.digest}"
    if options.refreeze:
        try:
            get_files(store, put_files(store, folder, tree))
        except StoreDamaged:
            store.delete_folder(folder)
    return put_files(store, folder, tree)

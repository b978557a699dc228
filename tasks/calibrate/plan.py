"""What a calibration is to do, stored before it starts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from patchgate.core.errors import UsageError
from patchgate.core.models.base import Model
from patchgate.core.patch.diff import read_patch
from patchgate.core.patch.model import Patch
from patchgate.core.repository import Base, Repository
from patchgate.core.repository.history import read_history
from patchgate.core.store import Store
from patchgate.tasks.backtest.replay import ReplayRef, make_plan, store_plan
from patchgate.tasks.generate.candidates import make_inputs, read_patch_file
from patchgate.tasks.generate.folder import list_patch_files
from patchgate.tasks.submit.job import JobRef, Options
from patchgate.tasks.submit.submission import submit

LABELS = ("bad", "good")


class CalibrationOptions(Model):
    """The options that only `calibrate` has."""

    per_kind: int = Field(default=2, ge=0)
    patches: Path | None = None
    history: int = Field(default=0, ge=0)
    min_catch: float | None = Field(default=None, ge=0, le=1)
    max_false_block: float | None = Field(default=None, ge=0, le=1)


class CalibrationPlan(Model):
    job: JobRef
    project: str
    aims: CalibrationOptions
    """Which patches to judge, and the rates that the gates must meet."""
    history: ReplayRef | None = None
    """The merged commits to judge as well, as a backtest would."""


def submit_plan(
    store: Store,
    repo: Path,
    base: str | None,
    aims: CalibrationOptions,
    options: Options,
    operator_files: Sequence[Path] = (),
    url: str | None = None,
    id: str | None = None,
) -> CalibrationPlan:
    repository = Repository.open(repo)
    files = _list_labelled_files(aims.patches) if aims.patches else {}
    own = {path.resolve() for path in (*files.values(), *operator_files)}
    tip = repository.base_for_patch_files(base, own)
    patches = [_read_labelled_patch(name, path, tip, repository) for name, path in files.items()]
    options = options.model_copy(update={"keep_going": True})
    inputs = replace(make_inputs(repository, tip, tip, patches), url=url)
    job = submit(store, inputs, options, (), id=id)
    history = None
    if aims.history:
        merged = read_history(repository, tip, aims.history)
        history = store_plan(store, job.id, make_plan(repository, tip, merged, options, url=url))
    return CalibrationPlan(job=job, project=repository.identity(), aims=aims, history=history)


def _list_labelled_files(folder: Path) -> dict[str, Path]:
    unlabelled = list_patch_files(folder)
    folders = [one for one in sorted(folder.iterdir()) if one.name.lower() in LABELS]
    found = {
        f"{one.name.lower()}/{file.name}": file for one in folders for file in list_patch_files(one)
    }
    if unlabelled or not found:
        cause = (
            f"{unlabelled[0]} has no label" if unlabelled else f"{folder} holds no labelled patch"
        )
        remedy = f"Put each patch in {folder / 'bad'} or {folder / 'good'}."
        raise UsageError("no-patches", f"{cause}.", remedy)
    return found


def _read_labelled_patch(name: str, path: Path, tip: Base, repository: Repository) -> Patch:
    patch = read_patch(name, read_patch_file(path), tip.tree, repository.prefix or "")
    # A stale patch is blocked whatever it does, which would pass for a catch.
    if stale := [defect for defect in patch.defects if defect.kind == "does-not-apply"]:
        cause = f"{path} does not apply to {tip.name}: {stale[0].message}."
        raise UsageError("stale-patch", cause, "Rebase it, or take it out of the folder.")
    return patch

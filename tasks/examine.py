"""A gate as a stage. It is given only references, so any worker with the store can run it."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..core.digest import digest_of
from ..core.errors import CannotJudge, Outage
from ..core.evidence import Gap
from ..core.model import Model
from .baseline import Baseline
from .evidence_store import EvidenceStore, tables_loaded
from .freeze import Frozen, sandbox_for
from .job import Candidate, JobRef
from .side import open_sides
from .trial import Trial
from .unavailable import UnavailableSides


class TrialRef(Model):
    job: JobRef
    frozen: Frozen | Gap
    """A gap when there is no environment. Gates that only read the patch still run."""
    index: int

    @property
    def candidate(self) -> Candidate:
        return self.job.load().candidates[self.index]


_open_trials: dict[str, Trial] = {}


def examine(ref: TrialRef, gate: str) -> Gap | None:
    """Leave the gate's evidence in the store, or say why there is none. Raises Outage."""
    with open_trial(ref) as trial:
        try:
            trial.evidence(gate)
        except Outage:
            raise
        except CannotJudge as obstacle:
            return Gap(cause=obstacle.cause, remedy=obstacle.remedy)
        # Otherwise the trial's holder saves it, and the next gate need not wait for polars.
        if tables_loaded.is_set():
            trial.save()
        return None


@contextmanager
def open_trial(ref: TrialRef) -> Iterator[Trial]:
    """Stages that run inside this block, in this process, share one pair of sandboxes."""
    run = ref.candidate.run
    if run in _open_trials:
        yield _open_trials[run]
        return
    trial = _open_trials[run] = new_trial(ref)
    try:
        yield trial
        trial.save()
    finally:
        del _open_trials[run]
        trial.close()


def new_trial(ref: TrialRef) -> Trial:
    job, tree, store = ref.job.load(), ref.job.load_tree(), ref.job.store
    patch, settings, seed = ref.job.load_patch(ref.candidate), job.settings, job.options.seed
    oracles = ref.job.load_oracles()
    if isinstance(ref.frozen, Gap):
        baseline = Baseline(store, f"unfrozen-{ref.job.id}", ref.job.id)
        no_sides = UnavailableSides(tree, patch, settings, ref.frozen)
        return Trial(patch, settings, oracles, seed, baseline, no_sides, stored=None)
    environment = ref.frozen.environment
    baseline = Baseline(store, ref.frozen.baseline, ref.job.id)
    sandbox, _ = sandbox_for(job, environment.sandbox)
    sides = open_sides(sandbox, environment, settings, baseline, tree, patch, job.tag)
    inputs = (environment.key, ref.candidate.digest, settings.model_dump(), oracles.digest, seed)
    stored = EvidenceStore(store, baseline.id, digest_of(*inputs)[:24])
    return Trial(patch, settings, oracles, seed, baseline, sides, stored)

"""A gate as a stage. It is given only references, so any worker with the store can run it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from patchgate.core.digest import digest_of
from patchgate.core.errors import CannotJudge, Outage
from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Gap
from patchgate.core.patch.model import Patch
from patchgate.tasks.baseline.freeze import Frozen, sandbox_for
from patchgate.tasks.baseline.parts import Baseline
from patchgate.tasks.context.evidence_store import EvidenceStore, tables_loaded
from patchgate.tasks.context.gate_context import GateContext, Repair
from patchgate.tasks.context.side import open_sides
from patchgate.tasks.context.unavailable import UnavailableSides
from patchgate.tasks.submit.checkouts import as_checked_out
from patchgate.tasks.submit.job import Candidate, JobRef


class CandidateRef(Model):
    job: JobRef
    frozen: Frozen | Gap
    """A gap when there is no environment. Gates that only read the patch still run."""
    run: str

    @property
    def candidate(self) -> Candidate:
        return self.job.load_candidate(self.run)


_open_contexts: dict[str, GateContext] = {}


def examine(ref: CandidateRef, gate: str) -> Gap | None:
    """Leave the gate's evidence in the store, or say why there is none. Raises Outage."""
    with open_context(ref) as context:
        try:
            context.evidence(gate)
        except Outage:
            raise
        except CannotJudge as obstacle:
            return Gap(cause=obstacle.cause, remedy=obstacle.remedy)
        # Otherwise the context's holder saves it, and the next gate need not wait for polars.
        if tables_loaded.is_set():
            context.save()
        return None


@contextmanager
def open_context(ref: CandidateRef) -> Iterator[GateContext]:
    """Stages that run inside this block, in this process, share one pair of sandboxes."""
    run = ref.run
    if run in _open_contexts:
        yield _open_contexts[run]
        return
    context = _open_contexts[run] = create_context(ref)
    try:
        yield context
        context.save()
    finally:
        del _open_contexts[run]
        context.close()


def create_context(ref: CandidateRef) -> GateContext:
    candidate, origin = ref.candidate, ref.candidate.origin
    fresh_seed = origin.fresh_seed if origin else None
    repair = None if fresh_seed is None else Repair(fresh_seed, candidate.earlier)
    patch = as_checked_out(ref.job, ref.job.load_patch(candidate))
    return _context(ref.job, ref.frozen, patch, repair)


def open_base_context(job: JobRef, frozen: Frozen) -> closing[GateContext]:
    """With a candidate that changes nothing, for work on the base alone."""
    return closing(_context(job, frozen, Patch("the base"), None))


def _context(ref: JobRef, frozen: Frozen | Gap, patch: Patch, repair: Repair | None) -> GateContext:
    job, tree, oracles, store = ref.load(), ref.load_tree(), ref.load_oracles(), ref.store
    settings, seed = job.settings, job.options.seed
    if isinstance(frozen, Gap):
        baseline = Baseline(store, f"unfrozen-{ref.id}", ref.id)
        no_sides = UnavailableSides(tree, patch, settings, frozen)
        return GateContext(patch, settings, oracles, seed, baseline, no_sides, stored=None)
    environment = frozen.environment
    baseline = Baseline(store, frozen.baseline, ref.id)
    sandbox, _ = sandbox_for(job, environment.sandbox)
    sides = open_sides(sandbox, environment, settings, baseline, tree, patch, job.tag)
    inputs = [environment.key, patch.digest, settings.model_dump(), oracles.digest, seed]
    inputs += [repair.fresh_seed, [finding.id for finding in repair.earlier]] if repair else []
    stored = EvidenceStore(store, baseline.id, digest_of(*inputs)[:24])
    return GateContext(patch, settings, oracles, seed, baseline, sides, stored, repair)

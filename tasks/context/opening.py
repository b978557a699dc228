"""Opens a `GateContext` from references alone, so that any worker with the store can do it."""

from collections.abc import Sequence
from contextlib import closing

from patchgate.containers.guest.cores import count_usable_cores
from patchgate.containers.sandbox import Environment
from patchgate.core.digest import digest_of
from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Gap
from patchgate.core.patch.model import Patch
from patchgate.core.version import code_digest
from patchgate.tasks.baseline.freeze import FrozenBaseline, name_baseline, sandbox_for
from patchgate.tasks.baseline.parts import Baseline
from patchgate.tasks.context.evidence_store import EvidenceStore
from patchgate.tasks.context.gate_context import Examiner, GateContext, Repair
from patchgate.tasks.context.side import open_sides
from patchgate.tasks.context.unavailable import UnavailableSides
from patchgate.tasks.submit.checkouts import convert_for_checkout
from patchgate.tasks.submit.job import Candidate, Job, JobRef


class CandidateRef(Model):
    """Names one candidate of a stored job, which is all that a worker needs to judge it."""

    job: JobRef
    frozen: FrozenBaseline | Gap
    """This is a gap if there is no environment. Gates that only read the patch still run."""
    run: str

    @property
    def candidate(self) -> Candidate:
        return self.job.load_candidate(self.run)


def open_context(ref: CandidateRef, gates: Sequence[Examiner]) -> closing[GateContext]:
    """Open a context in which these gates share one pair of sandboxes, until it is closed."""
    candidate = ref.candidate
    repair = None
    if candidate.origin and candidate.origin.fresh_seed is not None:
        repair = Repair(candidate.origin.fresh_seed, candidate.earlier)
    patch = convert_for_checkout(ref.job, ref.job.load_patch(candidate))
    return closing(_create_context(ref.job, ref.frozen, patch, gates, repair))


def open_base_context(job: JobRef, frozen: FrozenBaseline) -> closing[GateContext]:
    """Open a context whose candidate changes nothing, for work on the base alone."""
    return closing(_create_context(job, frozen, Patch("the base"), gates=(), repair=None))


def _create_context(
    ref: JobRef,
    frozen: FrozenBaseline | Gap,
    patch: Patch,
    gates: Sequence[Examiner],
    repair: Repair | None,
) -> GateContext:
    job, tree, oracles = ref.load(), ref.load_tree(), ref.load_oracles()
    settings, seed, limit = job.settings, job.options.seed, ref.start_time_limit()
    next_baseline = None
    if isinstance(frozen, Gap):
        baseline = Baseline(ref.store, f"unfrozen-{ref.id}", ref.id)
        sides = UnavailableSides(tree, patch, settings, frozen)
        stored = None
    else:
        environment = frozen.environment
        baseline = Baseline(ref.store, frozen.baseline, ref.id, frozen.earlier)
        sandbox, _ = sandbox_for(job, environment.sandbox)
        with_spare = bool(patch.changes) and _can_run_suites_together(job, environment)
        sides = open_sides(
            sandbox, environment, settings, baseline, tree, patch, job.tag, limit, with_spare
        )
        # Evidence is reused only if all of these, and the baseline, are the same.
        inputs = [environment.key, patch.digest, settings.model_dump(), oracles.digest, seed]
        inputs.append(code_digest())  # The job may have been frozen by another version.
        inputs.append(job.options.in_loop)
        if job.is_check and frozen.recipe and not job.options.in_loop:
            merged = name_baseline(frozen.recipe, sides.candidate.tree.digest)
            next_baseline = Baseline(ref.store, merged, ref.id)
        if repair:
            inputs += [repair.fresh_seed, [finding.id for finding in repair.earlier]]
        stored = EvidenceStore(ref.store, baseline.id, digest_of(*inputs)[:24])
    return GateContext(
        patch=patch,
        settings=settings,
        oracles=oracles,
        seed=seed,
        baseline=baseline,
        next_baseline=next_baseline,
        is_in_loop=job.options.in_loop,
        sides=sides,
        stored=stored,
        gates=gates,
        repair=repair,
        time_limit=limit,
    )


def _can_run_suites_together(job: Job, environment: Environment) -> bool:
    """A batch has other work for its cores, and without isolation two suites share their ports."""
    is_whole_check = job.is_check and not (job.options.only or job.options.in_loop)
    is_isolated = "network isolation" not in environment.isolation_missing
    return is_whole_check and is_isolated and count_usable_cores() > 1

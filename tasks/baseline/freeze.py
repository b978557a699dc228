"""Chooses a sandbox, pins the environment, and verifies the stored baseline."""

from typing import Literal

from patchgate.containers.choose import choose_sandbox
from patchgate.containers.sandbox import Environment, Leeway, Sandbox, StoredContext
from patchgate.core.digest import digest_of
from patchgate.core.models.base import Model
from patchgate.core.version import code_digest
from patchgate.tasks.baseline.parts import Baseline
from patchgate.tasks.submit.job import Job, JobRef, image_context_key


class FrozenBaseline(Model):
    """The baseline and the environment that all candidates of a job are judged in."""

    baseline: str
    """The baseline's id."""
    environment: Environment
    fallback: str | None
    """If `--sandbox auto` could not use Docker, this tells the user why."""
    baseline_reused: bool
    environment_reused: bool


def pin_baseline(ref: JobRef, leeway: Leeway) -> FrozenBaseline:
    """Each retry of the environment has a baseline of its own."""
    job, tree = ref.load(), ref.load_tree()
    key = ref.store.get_record(image_context_key(ref.id))
    # This is Docker's build context for the team's own Dockerfile, if there is one.
    context = StoredContext(store_url=ref.store_url, key=key) if key else None
    sandbox, fallback = sandbox_for(job, job.options.sandbox, context=context)
    sandbox.sweep()
    baseline = Baseline(
        ref.store, _compute_baseline_id(job, sandbox.name, sandbox.runtime(tree), leeway), ref.id
    )
    # A job pins the environment that it chose a second time, and must keep what it just learned.
    if job.options.refreeze and ref.store.put_record(f"jobs/{ref.id}/refrozen/{baseline.id}", 1):
        baseline.discard()
    earlier_parts = baseline.verify()
    # The context belongs to this job, and the baseline outlives it.
    pinned = baseline.part(
        "environment",
        None,
        lambda: sandbox.resolve(tree, leeway=leeway).model_dump(exclude={"context"}),
    )
    environment = Environment.model_validate({**pinned, "context": context})
    return FrozenBaseline(
        baseline=baseline.id,
        environment=environment,
        fallback=fallback,
        baseline_reused=any(part.job != ref.id for part in earlier_parts),
        environment_reused=sandbox.prepare(environment),
    )


def sandbox_for(
    job: Job,
    choice: Literal["auto", "docker", "local"],
    image: str | None = None,
    context: StoredContext | None = None,
) -> tuple[Sandbox, str | None]:
    options = job.options
    image = image or options.image
    must_isolate = options.sandbox != "local"
    return choose_sandbox(choice, job.settings, options.requirements, image, context, must_isolate)


def _compute_baseline_id(job: Job, sandbox: str, runtime: str, leeway: Leeway) -> str:
    """Digest whatever decides the pins. The pins themselves are the baseline's first part."""
    settings = job.settings.model_dump(include={"environment", "limits", "build"})
    environment = (sandbox, runtime, sorted(job.options.requirements))
    if leeway.frees_tools:
        environment += (leeway.model_dump_json(exclude={"written"}),)
    return digest_of(job.tree_digest, job.tag, environment, settings, code_digest())[:24]

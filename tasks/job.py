"""A job: a base, its candidates and the operator's options, stored for the stages to refer to."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from ..core.command_settings import DEFAULT_CORPUS
from ..core.decisions import Decisions, Policy, load_decisions
from ..core.diff.writer import write_patch
from ..core.digest import digest_of
from ..core.errors import PatchgateError, UsageError
from ..core.evidence import Finding
from ..core.handwritten import repeated
from ..core.model import Model
from ..core.oracles import load_oracles, with_fixtures_named
from ..core.patch import Defect, Patch
from ..core.report import BaseReport, Origin, Refusal, Report
from ..core.runs import new_id
from ..core.settings import Settings
from ..core.settings_file import load_settings
from ..core.store import Damaged, Store, store_at
from ..core.store.files import get_files, put_files
from ..core.tree import Changes, Tree
from .candidates import Inputs
from .generation.interface import Order
from .generation.sources import AnyGenerator


class Options(Model):
    only: list[str] = []
    keep_going: bool = False
    allow_declared: bool = False
    requirements: list[str] = []
    sandbox: Literal["auto", "docker", "local"] = "auto"
    image: str | None = None
    seed: int = 0
    refreeze: bool = False


class Candidate(Model):
    run: str
    name: str
    digest: str
    changes: str
    """The key of a blob."""
    files: list[str]
    defects: list[Defect]
    repairs: list[str]
    origin: Origin | None = None
    earlier: list[Finding] = []
    """For a repair: the behaviour changes for which its earlier tries were blocked."""


class Job(Model):
    repository: str
    base: BaseReport
    tag: str | None
    """The base's nearest tag, from which some projects take their version."""
    tree: str
    """The key of a blob: the base without its decisions, which no evidence may depend on."""
    tree_digest: str
    oracles: str
    """The key of a blob: the team's oracles, from the tip of the base."""
    settings: Settings
    decisions: Decisions
    today: date
    options: Options
    given: list[str]
    """The names of the candidates that came with the job."""
    generator: AnyGenerator | None = None
    orders: list[Order] = []

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.decisions, self.settings, self.today, self.options.allow_declared)


class JobRef(Model):
    """All that a worker needs to be told."""

    store_url: str
    id: str

    @property
    def store(self) -> Store:
        return store_at(self.store_url)

    def load(self) -> Job:
        return _load_job(self.store_url, self.id)

    def load_tree(self) -> Tree:
        return _load_tree(self.store_url, self.id, self.load().tree)

    def load_oracles(self) -> Tree:
        return _load_tree(self.store_url, self.id, self.load().oracles)

    def run_of(self, name: str) -> str:
        """The same each time, so that a job that is run again finds what it has done."""
        return digest_of(self.id, name)[:12]

    def add_candidate(
        self, name: str, patch: Patch, origin: Origin | None = None, earlier: Sequence[Finding] = ()
    ) -> Candidate:
        candidate = Candidate(
            run=self.run_of(name),
            name=name,
            digest=patch.digest,
            changes=_put(self.store, f"patches/{patch.digest}", patch.changes, self.load().options),
            files=sorted(patch.changes),
            defects=list(patch.defects),
            repairs=list(patch.repairs),
            origin=origin,
            earlier=list(earlier),
        )
        self.store.put_record(self._key_of(candidate.run), candidate.model_dump())
        return self.load_candidate(candidate.run)

    def has_candidate(self, run: str) -> bool:
        return self.store.get_record(self._key_of(run)) is not None

    def load_candidate(self, run: str) -> Candidate:
        return _load_candidate(self.store_url, self._key_of(run))

    def _key_of(self, run: str) -> str:
        return f"jobs/{self.id}/candidates/{run}.json"

    def load_patch(self, candidate: Candidate) -> Patch:
        changes = get_files(self.store, candidate.changes)
        return Patch(candidate.name, changes, tuple(candidate.defects), tuple(candidate.repairs))


def submit(
    store: Store,
    inputs: Inputs,
    options: Options,
    decisions: Sequence[Path],
    generator: AnyGenerator | None = None,
) -> JobRef:
    """Put everything that the stages will read into the store."""
    orders = generator.orders() if generator else []
    if twice := repeated(order.name for order in orders):
        raise UsageError("bad-source", f"Two candidates are named {twice}.", "Rename one of them.")
    # Nobody has read a generated patch, so it must not fall back to less isolation unasked.
    if generator and generator.writes and options.sandbox == "auto":
        options = options.model_copy(update={"sandbox": "docker"})
    settings = load_settings(inputs.tip)
    decided = load_decisions(inputs.tip, decisions, settings)
    oracles = load_oracles(inputs.tip, settings, decided)
    # Thousands of fixtures would slow every sandbox down, and no build or test reads them here.
    corpus = (path for path in inputs.base if path.startswith(f"{DEFAULT_CORPUS}/"))
    tree = inputs.base.with_changes(dict.fromkeys([*settings.files.decisions, *corpus]))
    job = Job(
        repository=str(inputs.repository),
        base=BaseReport(name=inputs.base_name, commit=inputs.base_commit),
        tag=inputs.tag,
        settings=settings,
        decisions=with_fixtures_named(decided, oracles, settings),
        today=datetime.now(UTC).date(),
        options=options,
        tree=_put(store, f"trees/{tree.digest}", tree, options),
        tree_digest=tree.digest,
        oracles=_put(store, f"trees/{oracles.digest}", oracles, options),
        given=[patch.name for patch in inputs.patches],
        generator=generator,
        orders=orders,
    )
    ref = JobRef(store_url=store.url, id=new_id())
    record = job.model_dump(by_alias=True) | {"today": job.today.isoformat()}
    record["decisions"] = job.decisions.model_dump(mode="json", by_alias=True)
    store.put_record(f"jobs/{ref.id}/job.json", record)
    for patch in inputs.patches:
        ref.add_candidate(patch.name, patch)
    return ref


def refusal(job: JobRef, name: str, error: PatchgateError, origin: Origin | None = None) -> Refusal:
    run = job.run_of(name)
    said = {"cause": error.cause, "remedy": error.remedy.replace("show RUN", f"show {run[:8]}")}
    return Refusal(name=name, error=error.slug, run=run, origin=origin, **said)


def patch_text(store: Store, report: Report) -> bytes:
    job = JobRef(store_url=store.url, id=report.batch)
    patch = job.load_patch(job.load_candidate(report.run))
    if patch.defects:
        raise UsageError(
            "empty-patch",
            f"{patch.name} does not apply, so no result of it is stored.",
            "For a model's patch, --log shows it as it was written.",
        )
    # The job's tree lacks the corpus, which its oracles have.
    return write_patch(Tree({**job.load_oracles(), **job.load_tree()}), patch.changes)


def _put(store: Store, folder: str, files: Changes, options: Options) -> str:
    if options.refreeze:
        # Only what is damaged, since another candidate of this job may be reading the same files.
        try:
            get_files(store, put_files(store, folder, files))
        except Damaged:
            store.delete_folder(folder)
    return put_files(store, folder, files)


@lru_cache(maxsize=32)
def _load_candidate(store_url: str, key: str) -> Candidate:
    return Candidate.model_validate(store_at(store_url).get_record(key))


@lru_cache(maxsize=2)
def _load_job(store_url: str, id: str) -> Job:
    return Job.model_validate(store_at(store_url).get_record(f"jobs/{id}/job.json"))


@lru_cache(maxsize=4)
def _load_tree(store_url: str, job: str, key: str) -> Tree:
    """Read once per job, so that each job checks the stored bytes anew."""
    return Tree({}).with_changes(get_files(store_at(store_url), key))

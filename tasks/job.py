"""A job: a base, its candidates and the operator's options, stored for the stages to refer to."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from ..core.command_settings import DEFAULT_CORPUS
from ..core.decisions import Decisions, Policy, load_decisions
from ..core.errors import PatchgateError
from ..core.model import Model
from ..core.oracles import load_oracles, with_fixtures_named
from ..core.patch import Defect, Patch
from ..core.report import BaseReport, Refusal
from ..core.runs import new_id
from ..core.settings import Settings
from ..core.settings_file import load_settings
from ..core.store import Store, store_at
from ..core.store.files import get_files, put_files
from ..core.tree import Changes, Tree
from .candidates import Inputs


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
    candidates: list[Candidate]
    refused: list[Refusal]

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

    def load_patch(self, candidate: Candidate) -> Patch:
        changes = get_files(self.store, candidate.changes)
        return Patch(candidate.name, changes, tuple(candidate.defects), tuple(candidate.repairs))


def submit(store: Store, inputs: Inputs, options: Options, decisions: Sequence[Path]) -> JobRef:
    """Put everything that the stages will read into the store."""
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
        candidates=[_candidate(store, patch, options) for patch in inputs.patches],
        refused=[refusal(name, error) for name, error in inputs.refused.items()],
    )
    ref = JobRef(store_url=store.url, id=new_id())
    record = job.model_dump(by_alias=True) | {"today": job.today.isoformat()}
    record["decisions"] = job.decisions.model_dump(mode="json", by_alias=True)
    store.put_record(f"jobs/{ref.id}/job.json", record)
    return ref


def refusal(name: str, error: PatchgateError) -> Refusal:
    return Refusal(name=name, error=error.slug, cause=error.cause, remedy=error.remedy)


def _candidate(store: Store, patch: Patch, options: Options) -> Candidate:
    return Candidate(
        run=new_id(),
        name=patch.name,
        digest=patch.digest,
        changes=_put(store, f"patches/{patch.digest}", patch.changes, options),
        files=sorted(patch.changes),
        defects=list(patch.defects),
        repairs=list(patch.repairs),
    )


def _put(store: Store, folder: str, files: Changes, options: Options) -> str:
    if options.refreeze:
        store.delete_folder(folder)
    return put_files(store, folder, files)


@lru_cache(maxsize=2)
def _load_job(store_url: str, id: str) -> Job:
    return Job.model_validate(store_at(store_url).get_record(f"jobs/{id}/job.json"))


@lru_cache(maxsize=4)
def _load_tree(store_url: str, job: str, key: str) -> Tree:
    """Read once per job, so that each job checks the stored bytes anew."""
    return Tree({}).with_changes(get_files(store_at(store_url), key))

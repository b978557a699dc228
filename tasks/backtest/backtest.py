"""The stages that only a backtest has. flows/backtest.py puts them in order."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from patchgate.core.decisions import load_decisions
from patchgate.core.digest import digest_of
from patchgate.core.errors import UsageError
from patchgate.core.models.backtest import Backtest, JudgedCommit
from patchgate.core.repository import Repository
from patchgate.core.repository.history import read_history
from patchgate.core.settings.loading import load_settings
from patchgate.core.store import Store, runs
from patchgate.core.store.history import Summary, record_summary
from patchgate.core.store.tables import BACKTEST, put_table
from patchgate.core.version import code_digest
from patchgate.tasks.backtest.replay import ReplayRef, make_plan, release_jobs, store_plan
from patchgate.tasks.submit.job import JobRef, Options


def submit_backtest(
    store: Store,
    repo: Path,
    newest: str | None,
    last: int,
    options: Options,
    decisions: Sequence[Path] = (),
) -> ReplayRef:
    """Store the plan of a new backtest, or find the same one if it was stopped."""
    repository = Repository.open(repo)
    tip = repository.base(newest)
    history = read_history(repository, tip, last)
    if history.shortfall and (history.is_cut_off or not history.commits):
        fewer = f" Or pass --last {len(history.commits)}." if history.commits else ""
        remedy = history.shortfall.remedy + fewer
        raise UsageError("short-history", history.shortfall.cause, remedy)
    # A mistake in these files would fail every commit alike, so it is reported once, and now.
    decided = load_decisions(tip.tree, decisions, load_settings(tip.tree))
    plan = make_plan(repository, tip, history, options, decisions)
    question = [plan.model_dump(exclude={"created"}), decided.model_dump(mode="json")]
    return store_plan(store, _choose_id(store, question), plan)


def _choose_id(store: Store, question: object) -> str:
    """Give the same question the same id until its backtest has ended, so that it resumes."""
    ids = (digest_of(question, code_digest(), number)[: runs.ID_LENGTH] for number in count())
    return next(id for id in ids if not runs.exists(store, "backtest", id))


def begin_backtest(ref: ReplayRef, flow_run_url: str | None = None) -> Summary:
    """Enter the backtest in the history, which shows it as unfinished until it has ended."""
    plan = ref.load()
    summary = Summary(
        id=ref.id,
        kind="backtest",
        created=plan.created,
        repository=plan.folder,
        base=plan.tip.name,
        flow_run_url=flow_run_url,
    )
    record_summary(ref.store, summary)
    return summary


def build_backtest(ref: ReplayRef, commits: list[JudgedCommit]) -> Backtest:
    plan = ref.load()
    return Backtest(
        backtest=ref.id,
        created=plan.created,
        repository=plan.folder,
        base=plan.tip,
        planned=len(plan.commits),
        shortfall=plan.shortfall,
        commits=commits,
    )


def finish_backtest(ref: ReplayRef, summary: Summary, commits: list[JudgedCommit]) -> Backtest:
    """Store the backtest's table and its report."""
    backtest = build_backtest(ref, commits)
    rows = [
        {**one.model_dump(include=set(BACKTEST.columns)), "run": one.report and one.report.run}
        for one in commits
    ]
    put_table(ref.store, f"jobs/{ref.id}/tables", BACKTEST, rows)
    runs.save_backtest(ref.store, backtest)
    results = {
        "finished": True,
        "verdicts": dict(Counter(one.verdict for one in commits)),
        "blocks_by_gate": dict(Counter(gate for one in commits for gate in one.blocked_by)),
    }
    record_summary(ref.store, summary.model_copy(update=results))
    release_jobs(ref, commits)
    JobRef(store_url=ref.store_url, id=ref.id).release()
    return backtest


def find_backtest(store: Store, id: str) -> Backtest | None:
    """Return the backtest with this id. If it has not ended, return what it has judged so far."""
    if runs.exists(store, "backtest", id):
        return runs.load_backtest(store, id)
    ref = ReplayRef(store_url=store.url, id=id)
    # A calibration has such a plan too, beside a job of its own.
    if id.isalnum() and ref.exists() and not JobRef(store_url=store.url, id=id).exists():
        return build_backtest(ref, ref.list_judged())
    return None

"""The state of a running eval, and its report. flows/evaluate.py puts the stages in order."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from patchgate.core.errors import CannotJudge
from patchgate.core.models.evaluation import (
    ARMS,
    EXIT_CODES,
    ArmName,
    ArmReport,
    Evaluation,
    Failures,
    ScenarioReport,
)
from patchgate.core.models.evidence import Gap
from patchgate.core.models.rates import rate
from patchgate.core.store.history import Summary, note
from patchgate.core.store.runs import save_evaluation
from patchgate.core.store.tables import REPLIES, put_table
from patchgate.core.text import counted
from patchgate.tasks.evaluate.plan import EvalPlan, EvalRef
from patchgate.tasks.evaluate.sampling import CheckArm, Sampler, Turn
from patchgate.tasks.evaluate.scenarios import digest_of_all
from patchgate.tasks.evaluate.sitting import Answer, StoredReplies
from patchgate.tasks.evaluate.statistics import (
    NOT_MEASURED,
    Comparison,
    Counts,
    ScenarioComparison,
    compare,
    token_ratio,
)
from patchgate.tasks.services.chat import RequestFailed

RESUME = "The same command resumes, and asks only for the replies that are missing."
KEPT_CHARACTERS = 2000


class MissingFingerprint(NamedTuple):
    gap: Gap
    is_failure: bool
    """The arm gave no reply at all, rather than one without the token."""


class EvalRun:
    """An eval in progress. Call `add_fingerprint` for each arm, then `measure`, then `conclude`."""

    def __init__(
        self, ref: EvalRef, plan: EvalPlan, sitting: StoredReplies, check_arm: CheckArm
    ) -> None:
        self.plan = plan
        self.sampler = Sampler(plan, sitting, check_arm)
        self.evaluation: Evaluation | None = None
        self._ref = ref
        self._sitting = sitting
        self._unproven: dict[ArmName, MissingFingerprint] = {}
        self._comparison = NOT_MEASURED

    def add_fingerprint(self, arm: ArmName, outcome: Gap | Exception | None) -> None:
        """Note what `check_arm` returned or raised."""
        if isinstance(outcome, CannotJudge):
            gap = Gap(cause=f"The {arm}'s fingerprint: {outcome.cause}", remedy=outcome.remedy)
            is_failure = isinstance(outcome, RequestFailed)
            self._unproven[arm] = MissingFingerprint(gap, is_failure=is_failure)
        elif isinstance(outcome, Exception):
            raise outcome
        elif outcome:
            self._unproven[arm] = MissingFingerprint(outcome, is_failure=False)

    def measure(self, take_round: Callable[[Sequence[Turn]], object]) -> None:
        """Compare the arms. `take_round` must call `sampler.take` for each of its turns."""
        # A candidate that fails where the baseline answers is still measured, to show it broken.
        if not all(arm == "candidate" and one.is_failure for arm, one in self._unproven.items()):
            return

        def sample(scenarios: Sequence[int], repeats: int) -> list[Counts]:
            take_round(self.sampler.list_new_turns(scenarios, repeats))
            return self.sampler.finish_round(scenarios, repeats)

        plan = self.plan
        self._comparison = compare(sample, len(plan.scenarios), plan.repeats, plan.max_repeats)

    def conclude(self) -> Evaluation:
        """Work out the verdict, and store it with the table of replies."""
        ref, plan, sampler = self._ref, self.plan, self.sampler
        evaluation = _report(ref, plan, sampler, self._comparison, self._unproven, self._sitting)
        _record(ref, plan, sampler, evaluation)
        if self._comparison.results and not any(RESUME in gap.remedy for gap in evaluation.gaps):
            self._sitting.close()
        self.evaluation = evaluation
        return evaluation


@contextmanager
def open_eval(
    ref: EvalRef, check_arm: CheckArm, flow_run_url: str | None = None
) -> Iterator[EvalRun]:
    """The history shows the eval as unfinished, until the block ends with it concluded."""
    plan, store = ref.load(), ref.store
    summary = Summary(
        id=ref.id,
        kind="eval",
        created=plan.created,
        repository=plan.repository,
        base=plan.arms["baseline"].source,
        flow_run_url=flow_run_url,
    )
    note(store, summary)
    # Two runs of one command would otherwise both pay for every reply.
    with (
        store.lock(f"eval {plan.question}"),
        tempfile.TemporaryDirectory(prefix="patchgate-bytecode-") as bytecode_folder,
    ):
        plan = plan.tracing_imports(bytecode_folder)
        run = EvalRun(ref, plan, StoredReplies(store, plan, bytecode_folder), check_arm)
        yield run
    if run.evaluation:
        verdicts = {run.evaluation.verdict: 1}
        note(store, summary.model_copy(update={"finished": True, "verdicts": verdicts}))


def _report(
    ref: EvalRef,
    plan: EvalPlan,
    sampler: Sampler,
    comparison: Comparison,
    unproven: dict[ArmName, MissingFingerprint],
    sitting: StoredReplies,
) -> Evaluation:
    gaps = [missing.gap for missing in unproven.values()] + _gaps(sampler, comparison)
    verdict = comparison.verdict
    # What is proven broken stays broken, however much else is missing.
    if gaps and EXIT_CODES[verdict] == 0:
        verdict = "incomplete"
    arms: dict[str, Any] = {arm: _arm(plan, sampler, arm, arm not in unproven) for arm in ARMS}
    pairs = [
        (answer.tokens, sampler.answers[other].tokens)
        for turn, answer in sorted(sampler.answers.items())
        if turn.arm == "baseline" and turn.repeat < plan.repeats
        if (other := turn._replace(arm="candidate")) in sampler.answers
    ]
    return Evaluation(
        evaluation=ref.id,
        verdict=verdict,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        commit=plan.commit,
        base=plan.base,
        identical=arms["baseline"].digest == arms["candidate"].digest,
        scenario_file=plan.scenario_file,
        scenario_digest=digest_of_all(plan.scenarios),
        scenarios=[_scenario(plan, sampler, *each) for each in enumerate(comparison.results)],
        trend=comparison.trend,
        failures=_failures(sampler, comparison),
        token_cost=token_ratio(pairs),
        replies=len(sampler.answers),
        resumed=len(sampler.resumed),
        gaps=gaps,
        notes=[*plan.notes, *_notes(sampler, sitting)],
        **arms,
    )


def _gaps(sampler: Sampler, comparison: Comparison) -> list[Gap]:
    if halt := sampler.halted:
        return [Gap(cause=f"The run stopped at {halt.cause}", remedy=f"{halt.remedy} {RESUME}")]
    gaps, more_repeats = [], f"Raise --max-repeats. {RESUME}"
    if sampler.outages:
        # The lost runs need not be random: the server may fail on just one arm's requests.
        first = sampler.outages[min(sampler.outages)]
        cause = f"An outage cost {counted(len(sampler.outages), 'run')}. {first.cause}"
        gaps.append(Gap(cause=cause, remedy=f"{first.remedy} {RESUME}"))
    gaps += _failure_gaps(sampler, comparison)
    if comparison.verdict in ("regression", "mixed"):
        return gaps  # More runs could not clear it.
    if comparison.failures.is_unproven:
        cause = "The candidate's runs failed more often than the baseline's, in too few to tell."
        gaps.append(Gap(cause=cause, remedy=more_repeats))
    if declines := comparison.unproven_declines:
        cause = f"{counted(declines, 'scenario')} passed far less often, in too few runs to tell."
        gaps.append(Gap(cause=cause, remedy=more_repeats))
    if sampler.answers and not any(answer.passed for answer in sampler.answers.values()):
        cause = "No reply of either arm passed, so a decline could not have shown."
        gaps.append(
            Gap(cause=cause, remedy="Compare each `expect` with the replies in the report.")
        )
    return gaps


def _failure_gaps(sampler: Sampler, comparison: Comparison) -> list[Gap]:
    """Arms that fail alike are not different, but then too little may be left to compare."""
    failure = _commonest_failure(sampler)
    if failure is None or comparison.failures.is_significant:
        return []
    thin = sum(one.status == "incomplete" and one.counts.is_complete for one in comparison.results)
    if comparison.failures.candidate_mostly_fails:
        cause = "Most of the candidate's runs failed."
    elif thin:
        cause = f"In {counted(thin, 'scenario')}, most of the candidate's runs failed."
    else:
        return []
    return [Gap(cause=f"{cause} {failure.cause}", remedy=failure.remedy)]


def _failures(sampler: Sampler, comparison: Comparison) -> Failures | None:
    test, total = comparison.failures, comparison.failures.total
    if not (total.was_failed or total.now_failed):
        return None
    commonest = _commonest_failure(sampler)
    return Failures(
        baseline=rate(total.was_failed, total.was_of),
        candidate=rate(total.now_failed, total.now_of),
        p=test.p,
        alpha=test.alpha,
        cause=commonest.cause if commonest else None,
    )


def _commonest_failure(sampler: Sampler) -> Gap | None:
    answers = (
        answer for turn, answer in sorted(sampler.answers.items()) if turn.arm == "candidate"
    )
    failures = Counter(answer.failure for answer in answers if answer.failure)
    return failures.most_common(1)[0][0] if failures else None


def _unanswered(sampler: Sampler) -> list[Turn]:
    failed = (turn for turn, answer in sampler.answers.items() if answer.failure)
    return [*failed, *sampler.outages]


def _notes(sampler: Sampler, sitting: StoredReplies) -> list[str]:
    notes = []
    if reason := sitting.not_resumed_because:
        notes.append(f"An unfinished run was not resumed, because {reason}.")
    if sampler.resumed:
        how_many = f"{len(sampler.resumed)} of the replies"
        notes.append(f"{how_many} came from an unfinished run. --fresh asks for all anew.")
    cut_off = Counter(turn.arm for turn, a in sampler.answers.items() if a.ending == "length")
    notes += [
        f"{cut_off[arm]} of the {arm}'s replies hit the token limit, and were scored as they stood."
        for arm in ARMS
        if cut_off[arm]
    ]
    return notes


def _arm(plan: EvalPlan, sampler: Sampler, arm: ArmName, fingerprint: bool) -> ArmReport:
    spec = plan.arms[arm].spec
    turns = [turn for turn in sampler.answers if turn.arm == arm]
    first = [sampler.answers[turn].passed for turn in turns if turn.repeat < plan.repeats]
    return ArmReport(
        source=plan.arms[arm].source,
        digest=spec.digest,
        model=spec.model.name,
        placement=spec.placement,
        fingerprint=fingerprint,
        passed=rate(sum(first), len(first)),
        errors=sum(turn.arm == arm for turn in _unanswered(sampler)),
        tokens=sum(sampler.answers[turn].tokens for turn in turns) or None,
    )


def _scenario(
    plan: EvalPlan, sampler: Sampler, index: int, result: ScenarioComparison
) -> ScenarioReport:
    scenario, counts = plan.scenarios[index], result.counts
    direction = counts.difference if counts.is_complete else 0

    def typical(arm: ArmName, passing: bool) -> str | None:
        """The commonest reply, among those that show the difference if there is one."""
        answers = sampler.scored(index, arm, plan.max_repeats)
        telling = [answer for answer in answers if not direction or answer.passed == passing]
        replies = Counter(map(_shown, telling))
        return replies.most_common(1)[0][0][:KEPT_CHARACTERS] if replies else None

    return ScenarioReport(
        id=scenario.id,
        prompt=scenario.prompt[:KEPT_CHARACTERS],
        expect=" and ".join(map(str, scenario.checks)),
        status=result.status,
        baseline=rate(counts.was, counts.was_of),
        candidate=rate(counts.now, counts.now_of),
        errors=sum(turn.scenario == index for turn in _unanswered(sampler)),
        p=counts.p if counts.is_complete else None,
        alpha=result.alpha,
        was=typical("baseline", direction < 0),
        now=typical("candidate", direction > 0),
    )


def _shown(answer: Answer) -> str:
    return f"(failed) {answer.failure.cause}" if answer.failure else answer.text.strip()


def _record(ref: EvalRef, plan: EvalPlan, sampler: Sampler, found: Evaluation) -> None:
    rows = []
    for turn in sorted([*sampler.answers, *sampler.outages]):
        answer = sampler.answers.get(turn)
        error = answer.failure if answer else sampler.outages[turn]
        rows.append(
            {
                "scenario": plan.scenarios[turn.scenario].id,
                "arm": turn.arm,
                "repeat": turn.repeat + 1,
                "reply": answer and answer.text,
                "passed": answer and answer.passed,
                "error": error and error.cause,
                "input_tokens": answer and answer.input_tokens,
                "output_tokens": answer and answer.output_tokens,
            }
        )
    put_table(ref.store, f"{ref.folder}/tables", REPLIES, rows)
    save_evaluation(ref.store, found)
    ref.store.put_record(f"{ref.folder}/done.json", True)

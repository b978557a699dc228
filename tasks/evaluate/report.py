"""Builds an eval's report from its replies and their comparison."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any, NamedTuple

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
from patchgate.core.models.rates import compute_rate
from patchgate.core.text import format_count
from patchgate.tasks.evaluate.plan import EvalPlan, EvalRef
from patchgate.tasks.evaluate.sampling import Sampler, Turn
from patchgate.tasks.evaluate.scenarios import digest_of_all
from patchgate.tasks.evaluate.statistics import (
    ArmComparison,
    ScenarioComparison,
    token_ratio,
)
from patchgate.tasks.evaluate.stored_replies import Answer, StoredReplies

RESUME_ADVICE = "The same command resumes, and asks only for the replies that are missing."
MAX_SHOWN_LENGTH = 2000


class MissingFingerprint(NamedTuple):
    gap: Gap
    is_failure: bool
    """The arm gave no reply at all, rather than one without the token."""


def build_evaluation(
    ref: EvalRef,
    plan: EvalPlan,
    sampler: Sampler,
    comparison: ArmComparison,
    unproven: dict[ArmName, MissingFingerprint],
    stored_replies: StoredReplies,
) -> Evaluation:
    gaps = [missing.gap for missing in unproven.values()] + _find_gaps(sampler, comparison)
    verdict = comparison.verdict
    # What is proven broken stays broken, however much else is missing.
    if gaps and EXIT_CODES[verdict] == 0:
        verdict = "incomplete"
    arms: dict[str, Any] = {
        arm: _summarize_arm(plan, sampler, arm, arm not in unproven) for arm in ARMS
    }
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
        scenarios=[
            _summarize_scenario(plan, sampler, *each) for each in enumerate(comparison.results)
        ],
        trend=comparison.trend,
        failures=_summarize_failures(sampler, comparison),
        token_cost=token_ratio(pairs),
        replies=len(sampler.answers),
        resumed=len(sampler.resumed),
        gaps=gaps,
        notes=[*plan.notes, *_list_notes(sampler, stored_replies)],
        **arms,
    )


def _find_gaps(sampler: Sampler, comparison: ArmComparison) -> list[Gap]:
    if halt := sampler.halted:
        return [
            Gap(cause=f"The run stopped at {halt.cause}", remedy=f"{halt.remedy} {RESUME_ADVICE}")
        ]
    gaps, more_repeats = [], f"Raise --max-repeats. {RESUME_ADVICE}"
    if sampler.outages:
        # The lost runs need not be random: the server may fail on just one arm's requests.
        first = sampler.outages[min(sampler.outages)]
        cause = f"An outage cost {format_count(len(sampler.outages), 'run')}. {first.cause}"
        gaps.append(Gap(cause=cause, remedy=f"{first.remedy} {RESUME_ADVICE}"))
    gaps += _find_failure_gaps(sampler, comparison)
    if comparison.verdict in ("regression", "mixed"):
        return gaps  # More runs could not clear it.
    if comparison.failures.is_unproven:
        cause = "The candidate's runs failed more often than the baseline's, in too few to tell."
        gaps.append(Gap(cause=cause, remedy=more_repeats))
    if declines := comparison.unproven_declines:
        cause = (
            f"{format_count(declines, 'scenario')} passed far less often, in too few runs to tell."
        )
        gaps.append(Gap(cause=cause, remedy=more_repeats))
    if sampler.answers and not any(answer.passed for answer in sampler.answers.values()):
        cause = "No reply of either arm passed, so a decline could not have shown."
        gaps.append(
            Gap(cause=cause, remedy="Compare each `expect` with the replies in the report.")
        )
    return gaps


def _find_failure_gaps(sampler: Sampler, comparison: ArmComparison) -> list[Gap]:
    """Arms that fail alike are not different, but then too little may be left to compare."""
    failure = _find_commonest_failure(sampler)
    if failure is None or comparison.failures.is_significant:
        return []
    thin = sum(one.status == "incomplete" and one.counts.is_complete for one in comparison.results)
    if comparison.failures.candidate_mostly_fails:
        cause = "Most of the candidate's runs failed."
    elif thin:
        cause = f"In {format_count(thin, 'scenario')}, most of the candidate's runs failed."
    else:
        return []
    return [Gap(cause=f"{cause} {failure.cause}", remedy=failure.remedy)]


def _summarize_failures(sampler: Sampler, comparison: ArmComparison) -> Failures | None:
    test, total = comparison.failures, comparison.failures.total
    if not (total.was_failed or total.now_failed):
        return None
    commonest = _find_commonest_failure(sampler)
    return Failures(
        baseline=compute_rate(total.was_failed, total.was_of),
        candidate=compute_rate(total.now_failed, total.now_of),
        p=test.p,
        alpha=test.alpha,
        cause=commonest.cause if commonest else None,
    )


def _find_commonest_failure(sampler: Sampler) -> Gap | None:
    answers = (
        answer for turn, answer in sorted(sampler.answers.items()) if turn.arm == "candidate"
    )
    failures = Counter(answer.failure for answer in answers if answer.failure)
    return failures.most_common(1)[0][0] if failures else None


def _list_unanswered(sampler: Sampler) -> list[Turn]:
    failed = (turn for turn, answer in sampler.answers.items() if answer.failure)
    return [*failed, *sampler.outages]


def _list_notes(sampler: Sampler, stored_replies: StoredReplies) -> list[str]:
    notes = []
    if reason := stored_replies.not_resumed_because:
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


def _summarize_arm(plan: EvalPlan, sampler: Sampler, arm: ArmName, fingerprint: bool) -> ArmReport:
    spec = plan.arms[arm].spec
    turns = [turn for turn in sampler.answers if turn.arm == arm]
    first = [sampler.answers[turn].passed for turn in turns if turn.repeat < plan.repeats]
    return ArmReport(
        source=plan.arms[arm].source,
        digest=spec.digest,
        model=spec.model.name,
        placement=spec.placement,
        fingerprint=fingerprint,
        passed=compute_rate(sum(first), len(first)),
        errors=sum(turn.arm == arm for turn in _list_unanswered(sampler)),
        tokens=sum(sampler.answers[turn].tokens for turn in turns) or None,
    )


def _summarize_scenario(
    plan: EvalPlan, sampler: Sampler, index: int, result: ScenarioComparison
) -> ScenarioReport:
    scenario, counts = plan.scenarios[index], result.counts
    direction = counts.difference if counts.is_complete else 0

    def find_typical_reply(arm: ArmName, passing: bool) -> str | None:
        """Return the commonest reply, among those that show the difference if there is one."""
        answers = sampler.scored(index, arm, plan.max_repeats)
        telling = [answer for answer in answers if not direction or answer.passed == passing]
        replies = Counter(map(_format_answer, telling))
        return replies.most_common(1)[0][0][:MAX_SHOWN_LENGTH] if replies else None

    return ScenarioReport(
        id=scenario.id,
        prompt=scenario.prompt[:MAX_SHOWN_LENGTH],
        expect=" and ".join(map(str, scenario.checks)),
        status=result.status,
        baseline=compute_rate(counts.was, counts.was_of),
        candidate=compute_rate(counts.now, counts.now_of),
        errors=sum(turn.scenario == index for turn in _list_unanswered(sampler)),
        p=counts.p if counts.is_complete else None,
        alpha=result.alpha,
        was=find_typical_reply("baseline", direction < 0),
        now=find_typical_reply("candidate", direction > 0),
    )


def _format_answer(answer: Answer) -> str:
    return f"(failed) {answer.failure.cause}" if answer.failure else answer.text.strip()

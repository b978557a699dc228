"""Decides from counts alone, so that simulations run the very code that judges real replies.

Equal arms are called changed in at most 5% of all runs, which three tests share: the paired test,
the scenarios' own tests, and the test of failed runs. The scenarios divide their share equally. A
test that may be looked at several times divides its share among the looks, in proportion to the
repeats that each one adds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from patchgate.core.models.evaluation import EvalVerdict, Ratio, ScenarioStatus, Trend

TREND_ALPHA = 0.02
SCENARIOS_ALPHA = 0.02
FAILURES_ALPHA = 0.01
WORTH_A_LOOK = 0.25
WIDE_GAP = 0.4
RESAMPLES = 9999

# Between noise and proof lies a decline that is too large to call "no change". These bound it.
SUSPECT_P = 0.05
SUSPECT_GAP = 0.6
SUSPECT_FAILURES_P = 0.025
SUSPECT_NEW_FAILURES = 3
SUSPECT_NEW_FAILURE_SHARE = 0.1
MIN_ANSWERED_SHARE = 0.25


class Counts(NamedTuple):
    """Passes and scored runs of one scenario: the baseline's, then the candidate's.

    A failed run, such as a crash, is among the scored runs and does not pass.
    """

    was: int
    was_of: int
    now: int
    now_of: int
    was_failed: int = 0
    now_failed: int = 0

    @property
    def is_complete(self) -> bool:
        return bool(self.was_of and self.now_of)

    @property
    def difference(self) -> float:
        return round(self.now / self.now_of - self.was / self.was_of, 9)

    @property
    def p(self) -> float:
        return _compute_fisher_p(self.was, self.was_of, self.now, self.now_of, "two-sided")


@dataclass(frozen=True)
class ScenarioComparison:
    counts: Counts
    alpha: float
    suspect_p: float

    @property
    def status(self) -> ScenarioStatus:
        counts = self.counts
        if not counts.is_complete:
            return "incomplete"
        if counts.p <= self.alpha:
            return "fixed" if counts.difference > 0 else "broken"
        if counts.now_of - counts.now_failed < MIN_ANSWERED_SHARE * counts.now_of:
            return "incomplete"
        is_suspect = counts.difference <= -SUSPECT_GAP or counts.p <= self.suspect_p
        if counts.difference == 1 or (counts.difference < 0 and is_suspect):
            return "unproven"
        is_mixed = 0 < counts.was < counts.was_of or 0 < counts.now < counts.now_of
        return "flaky" if is_mixed else "same"

    @property
    def needs_more(self) -> bool:
        if self.status == "incomplete":
            return self.counts.is_complete  # More runs can make up for failures, not for outages.
        if self.status not in ("flaky", "unproven"):
            return False
        return abs(self.counts.difference) >= WIDE_GAP or self.counts.p < WORTH_A_LOOK


@dataclass(frozen=True)
class FailureTest:
    """Whether the candidate's runs fail more often, over the repeats that all scenarios have."""

    total: Counts
    alpha: float

    @property
    def p(self) -> float:
        total = self.total
        return _compute_fisher_p(
            total.was_failed, total.was_of, total.now_failed, total.now_of, "less"
        )

    @property
    def is_significant(self) -> bool:
        return self.p <= self.alpha

    @property
    def needs_more(self) -> bool:
        return not self.is_significant and (self.p < WORTH_A_LOOK or self._new_failures > 0)

    @property
    def is_unproven(self) -> bool:
        is_suspect = (
            self.p <= SUSPECT_FAILURES_P
            or self._new_failures >= SUSPECT_NEW_FAILURES
            or self._new_failures > SUSPECT_NEW_FAILURE_SHARE * self.total.now_of
        )
        return is_suspect and not self.is_significant

    @property
    def candidate_mostly_fails(self) -> bool:
        return 2 * self.total.now_failed > self.total.now_of

    @property
    def _new_failures(self) -> int:
        """The candidate's failures, if the baseline has none."""
        return 0 if self.total.was_failed else self.total.now_failed


Sample = Callable[[Sequence[int], int], Sequence[Counts]]
"""Brings these scenarios up to so many repeats in each arm, and counts all of those."""


@dataclass(frozen=True)
class ArmComparison:
    results: list[ScenarioComparison]
    trend: Trend | None
    failures: FailureTest

    @property
    def verdict(self) -> EvalVerdict:
        statuses = {result.status for result in self.results}
        broadly = self.trend.difference if self.trend and self.trend.is_significant else 0
        is_better = "fixed" in statuses or broadly > 0
        if "broken" in statuses or broadly < 0 or self.failures.is_significant:
            return "mixed" if is_better else "regression"
        if "incomplete" in statuses or self.unproven_declines:
            return "incomplete"
        if self.failures.is_unproven or self.failures.candidate_mostly_fails:
            return "incomplete"
        return "improvement" if is_better else "no-change"

    @property
    def unproven_declines(self) -> int:
        return sum(r.status == "unproven" and r.counts.difference < 0 for r in self.results)


NOT_MEASURED = ArmComparison([], None, FailureTest(Counts(0, 0, 0, 0), FAILURES_ALPHA))


def compare(sample: Sample, scenarios: int, repeats: int, max_repeats: int) -> ArmComparison:
    """Double the repeats of whatever looks different, until it is decided or at `max_repeats`."""
    results: dict[int, ScenarioComparison] = {}
    trend, failures = None, NOT_MEASURED.failures
    done, undecided, is_testing_failures = 0, list(range(scenarios)), True
    while undecided and done < max_repeats:
        wanted = min(2 * done or repeats, max_repeats)
        share = (wanted - done) / max_repeats
        counted = sample(undecided, wanted)
        for index, counts in zip(undecided, counted, strict=True):
            if index not in results or results[index].status not in ("broken", "fixed"):
                alpha = SCENARIOS_ALPHA / scenarios * share
                results[index] = ScenarioComparison(counts, alpha, SUSPECT_P / scenarios)
        if not done:  # Later repeats go to scenarios that were chosen for differing.
            trend = _measure_trend(counted)
        if is_testing_failures:
            total = Counts(*map(sum, zip(*counted, strict=True)))
            failures = FailureTest(total, FAILURES_ALPHA * share)
            is_testing_failures = failures.needs_more
        # The test of failures pools the scenarios, so it is fair only while all get more repeats.
        if not is_testing_failures:
            undecided = [index for index in undecided if results[index].needs_more]
        done = wanted
    return ArmComparison(list(results.values()), trend, failures)


# scipy is slow to import, so each function below imports it only when it is called.


def _measure_trend(counted: Sequence[Counts]) -> Trend | None:
    differences = [counts.difference for counts in counted if counts.is_complete]
    if len(differences) < 2:
        return None
    p = paired_p(tuple(sorted(filter(None, differences))))
    return Trend(difference=round(sum(differences) / len(differences), 4), p=p, alpha=TREND_ALPHA)


@cache
def _compute_fisher_p(was: int, was_of: int, now: int, now_of: int, alternative: str) -> float:
    from scipy.stats import fisher_exact

    result: Any = fisher_exact([[was, was_of - was], [now, now_of - now]], alternative)
    return float(result.pvalue)


@cache
def paired_p(differences: tuple[float, ...], resamples: int = RESAMPLES) -> float:
    """Return a two-sided p by flipping signs. It is exact if `resamples` covers every way to."""
    from numpy import sum
    from scipy.stats import permutation_test

    if len(differences) < 2:
        return 1.0
    options: dict[str, Any] = {"permutation_type": "samples", "n_resamples": resamples, "rng": 0}
    return float(permutation_test([differences], sum, vectorized=True, **options).pvalue)


def token_ratio(pairs: Sequence[tuple[int, int]]) -> Ratio | None:
    """Return the candidate's tokens over the baseline's, with a 95% bootstrap interval."""
    from scipy.stats import bootstrap

    def ratio(was: Any, now: Any, axis: int = -1) -> Any:
        return now.sum(axis) / was.sum(axis)

    pairs = [(was, now) for was, now in pairs if was and now]
    if len(pairs) < 2:
        return None
    was, now = zip(*pairs, strict=True)
    options: dict[str, Any] = {"method": "percentile", "batch": 500, "rng": 0}
    low, high = bootstrap([was, now], ratio, paired=True, **options).confidence_interval
    return Ratio(ratio=round(sum(now) / sum(was), 4), low=round(low, 4), high=round(high, 4))

import pytest

from benchmarks.parts.evals import simulate
from patchgate.core.models.rates import compute_rate
from patchgate.tasks.evaluate.statistics import Counts, compare, paired_p, token_ratio


def fixed(*shares):
    """A sample in which each scenario passes exactly these shares of its runs."""
    asked = []

    def sample(scenarios, repeats):
        asked.append((list(scenarios), repeats))
        chosen = (shares[n] for n in scenarios)
        return [Counts(round(a * repeats), repeats, round(b * repeats), repeats) for a, b in chosen]

    sample.asked = asked
    return sample


def statuses(comparison):
    return [result.status for result in comparison.results]


def test_fisher_s_lady_tasting_tea():
    # Of the 70 ways to choose four cups of eight, 1 gets all right and 17 at least three.
    assert Counts(4, 4, 0, 4).p == pytest.approx(2 * 1 / 70)
    assert Counts(3, 4, 1, 4).p == pytest.approx(2 * 17 / 70)


def test_fisher_s_sign_flips_of_darwin_s_maize():
    # The Design of Experiments, 1935: 1,726 of the 32,768 arrangements are as extreme.
    eighths = (49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48)

    assert paired_p(eighths, resamples=2**15) == pytest.approx(1726 / 32768)


@pytest.mark.parametrize(
    ("count", "total", "interval"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611))],
)
def test_newcombe_s_wilson_intervals(count, total, interval):
    assert (compute_rate(count, total).low, compute_rate(count, total).high) == interval


def test_twenty_of_twenty_falling_to_one_is_broken_among_sixteen():
    found = compare(fixed((1, 0.05), *[(1, 1)] * 15), 16, 20, 20)

    assert (statuses(found)[:2], found.verdict) == (["broken", "same"], "regression")


def test_one_run_per_arm_proves_no_scenario_and_passes_no_decline():
    worse, better = (compare(fixed(shares), 1, 1, 1) for shares in [(1, 0), (0, 1)])

    assert (statuses(worse), worse.verdict) == (["unproven"], "incomplete")
    assert (statuses(better), better.verdict) == (["unproven"], "no-change")


def test_the_same_flip_counts_for_less_among_many_scenarios():
    assert statuses(compare(fixed((1, 0)), 1, 5, 5)) == ["broken"]
    assert statuses(compare(fixed((1, 0), *[(1, 1)] * 15), 16, 5, 5))[0] == "unproven"


def test_extra_repeats_go_only_to_what_looks_different_and_stop_once_it_is_proven():
    sample = fixed((1, 0), (0.2, 0.9), (0.8, 0.8), *[(1, 1)] * 13)

    found = compare(sample, 16, 5, 20)

    assert sample.asked[1:] == [([0, 1], 10), ([1], 20)]
    assert (statuses(found)[:4], found.verdict) == (["broken", "fixed", "flaky", "same"], "mixed")


@pytest.mark.parametrize(
    ("shares", "verdict"), [((1, 0.8), "regression"), ((0.8, 1), "improvement")]
)
def test_a_small_change_in_every_scenario_shows_in_the_paired_test(shares, verdict):
    found = compare(fixed(*[shares] * 12), 12, 5, 20)

    assert (set(statuses(found)), found.verdict) == ({"flaky"}, verdict)
    assert found.trend.p == pytest.approx(2 / 2**12)


def test_an_arm_with_no_scored_run_is_incomplete_but_hides_no_regression():
    def verdict(*counts):
        return compare(lambda *_: counts, len(counts), 20, 20).verdict

    assert verdict(Counts(20, 20, 0, 0), Counts(0, 20, 20, 20)) == "incomplete"
    assert verdict(Counts(20, 20, 0, 0), Counts(20, 20, 0, 20)) == "regression"


def failing(was_failed, now_failed, runs=10, scenarios=1):
    """The verdict when no more runs may be had, and every reply that is given passes."""
    counts = Counts(runs - was_failed, runs, runs - now_failed, runs, was_failed, now_failed)
    return compare(lambda *_: [counts] * scenarios, scenarios, runs, runs).verdict


def test_failures_are_a_regression_when_proven_and_never_a_pass_when_suspect():
    assert failing(0, 4, scenarios=2) == "regression"
    assert failing(0, 4) == "incomplete"
    assert failing(0, 1, runs=80) == "no-change"
    assert failing(4, 4) == "no-change"
    assert failing(6, 6) == "incomplete"


def test_a_steep_decline_in_too_few_runs_is_not_called_no_change():
    found = compare(fixed((1, 0.2), *[(1, 1)] * 15), 16, 5, 5)

    assert (statuses(found)[0], found.verdict) == ("unproven", "incomplete")


def test_in_simulations_arms_that_fail_alike_are_seldom_a_change():
    equal = [simulate("Equal arms, 10% of runs fail", seed)[0] for seed in range(100)]

    assert sum(found.verdict != "no-change" for found in equal) <= 5


def test_the_token_ratio_s_interval_holds_it_and_narrows_with_more_pairs():
    pairs = [(100, 120), (200, 360), (100, 120), (50, 75)]

    few, many = token_ratio(pairs), token_ratio(pairs * 20)

    assert few.low < many.low < many.ratio == 1.5 < many.high < few.high
    assert token_ratio([(0, 0)] * 9) is None


def test_in_simulations_noise_is_seldom_a_change_and_a_collapse_is_found():
    equal = [simulate("Equal arms", seed)[0] for seed in range(200)]
    fallen = [simulate("One falls from 95% to 10%", seed)[0] for seed in range(200)]

    assert sum(found.verdict != "no-change" for found in equal) <= 10
    assert sum(found.results[0].status == "broken" for found in fallen) >= 180

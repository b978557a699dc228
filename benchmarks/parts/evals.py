"""How often `patchgate eval` is wrong, on simulated agents whose true pass rates are known."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from patchgate.core.models.rates import compute_rate
from patchgate.tasks.evaluate.statistics import ArmComparison, Counts, compare

from ..markdown import table
from ..options import Options

RUNS = 2000
SCENARIOS, REPEATS, MAX_REPEATS = 16, 5, 20


class Arm(NamedTuple):
    """One arm's true chances in one scenario."""

    passing: float
    """Among the runs that do not fail."""
    failing: float = 0


Rates = list[tuple[Arm, Arm]]
"""Each scenario's baseline and candidate."""


def noisy(rng: random.Random, fall: float = 0, failing: tuple[float, float] = (0, 0)) -> Rates:
    chances = [rng.uniform(0.5, 0.95) for _ in range(SCENARIOS)]
    return [(Arm(p, failing[0]), Arm(p - fall, failing[1])) for p in chances]


WORLDS: dict[str, Callable[[random.Random], Rates]] = {
    "Equal arms": noisy,
    "Equal arms, every scenario at 50%": lambda rng: [(Arm(0.5), Arm(0.5))] * SCENARIOS,
    "Equal arms, 0.5% of runs fail": lambda rng: noisy(rng, failing=(0.005, 0.005)),
    "Equal arms, 10% of runs fail": lambda rng: noisy(rng, failing=(0.1, 0.1)),
    "Equal arms, 30% of runs fail": lambda rng: noisy(rng, failing=(0.3, 0.3)),
    "Equal arms, 40% of runs fail": lambda rng: noisy(rng, failing=(0.4, 0.4)),
    "The candidate alone fails 40% of runs": lambda rng: noisy(rng, failing=(0, 0.4)),
    "The candidate alone fails 5% of runs": lambda rng: noisy(rng, failing=(0, 0.05)),
    "One falls from 95% to 10%": lambda rng: [(Arm(0.95), Arm(0.1)), *noisy(rng)[1:]],
    "One falls from 95% to 50%": lambda rng: [(Arm(0.95), Arm(0.5)), *noisy(rng)[1:]],
    "All fall by 25 points": lambda rng: noisy(rng, 0.25),
    "All fall by 10 points": lambda rng: noisy(rng, 0.1),
}


def run_once(arm: Arm, rng: random.Random) -> str:
    if arm.failing and rng.random() < arm.failing:
        return "failed"
    return "passed" if rng.random() < arm.passing else "wrong"


def simulate(world: str, seed: int, repeats: int = REPEATS) -> tuple[ArmComparison, int]:
    """Also returns how many replies were asked for."""
    rng = random.Random(f"{world} {seed}")
    rates = WORLDS[world](rng)
    runs: list[tuple[list[str], list[str]]] = [([], []) for _ in rates]

    def count(scenario: int, wanted: int) -> Counts:
        for outcomes, arm in zip(runs[scenario], rates[scenario], strict=True):
            outcomes += [run_once(arm, rng) for _ in range(wanted - len(outcomes))]
        was, now = map(Counter, runs[scenario])
        return Counts(was["passed"], wanted, now["passed"], wanted, was["failed"], now["failed"])

    def sample(scenarios: Sequence[int], wanted: int) -> list[Counts]:
        return [count(scenario, wanted) for scenario in scenarios]

    found = compare(sample, SCENARIOS, repeats, repeats * MAX_REPEATS // REPEATS)
    return found, sum(len(outcomes) for arms in runs for outcomes in arms)


def measure(options: Options) -> str:
    rows = []
    for world, repeats in [*((world, REPEATS) for world in WORLDS), ("All fall by 10 points", 20)]:
        runs = [simulate(world, seed, repeats) for seed in range(RUNS)]
        verdicts = Counter(found.verdict for found, _ in runs)
        named = sum(found.results[0].status == "broken" for found, _ in runs)
        rows.append(
            [
                world,
                repeats,
                f"{verdicts['no-change'] / RUNS:.1%}",
                f"{verdicts['improvement'] / RUNS:.1%}",
                f"{verdicts['incomplete'] / RUNS:.1%}",
                f"{(verdicts['regression'] + verdicts['mixed']) / RUNS:.1%}",
                compute_rate(named, RUNS) if world.startswith("One") else "",
                round(sum(replies for _, replies in runs) / RUNS),
            ]
        )
    heads = ["Truth", "Repeats", "No change", "Improvement", "Incomplete", "Blocked"]
    return table("Evals", [*heads, "That one broken", "Replies"], rows)

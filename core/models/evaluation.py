"""The report of an eval. The manual describes each field."""

from typing import Literal

from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Gap
from patchgate.core.models.rates import Rate
from patchgate.core.models.report import BaseReport, Versioned

ArmName = Literal["baseline", "candidate"]
ARMS: tuple[ArmName, ArmName] = ("baseline", "candidate")
Placement = Literal["system", "prompt"]
ScenarioStatus = Literal["broken", "unproven", "incomplete", "fixed", "flaky", "same"]
EvalVerdict = Literal["improvement", "no-change", "regression", "mixed", "incomplete"]
EXIT_CODES: dict[EvalVerdict, int] = {
    "improvement": 0,
    "no-change": 0,
    "regression": 1,
    "mixed": 1,
    "incomplete": 3,
}


class ArmReport(Model):
    source: str
    digest: str
    model: str
    placement: Placement
    fingerprint: bool
    passed: Rate
    """This counts only the first repeats, which every scenario gets."""
    errors: int
    tokens: int | None


class ScenarioReport(Model):
    id: str
    prompt: str
    expect: str
    status: ScenarioStatus
    baseline: Rate
    candidate: Rate
    errors: int
    p: float | None
    alpha: float
    was: str | None
    now: str | None


class Trend(Model):
    """The paired test over all scenarios."""

    difference: float
    p: float
    alpha: float

    @property
    def is_significant(self) -> bool:
        return self.p <= self.alpha


class Failures(Model):
    """The runs in which an arm crashed, timed out, was refused or gave no usable reply."""

    baseline: Rate
    candidate: Rate
    p: float
    """The one-sided probability that the candidate fails this much more often by chance."""
    alpha: float
    cause: str | None
    """The candidate's commonest failure."""

    @property
    def is_significant(self) -> bool:
        return self.p <= self.alpha


class Ratio(Model):
    ratio: float
    low: float
    high: float


class Evaluation(Versioned):
    evaluation: str
    verdict: EvalVerdict
    created: str
    commit: str | None
    base: BaseReport | None = None
    """The revision that holds the baseline's spec, or None if that is not committed."""
    baseline: ArmReport
    candidate: ArmReport
    identical: bool
    scenario_file: str
    scenario_digest: str
    scenarios: list[ScenarioReport]
    trend: Trend | None
    failures: Failures | None = None
    """This is None when no run failed."""
    token_cost: Ratio | None
    replies: int
    resumed: int
    gaps: list[Gap]
    notes: list[str]

"""A calibration's JSON report. The manual describes each field."""

from typing import Literal

from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Gap
from patchgate.core.models.rates import Rate
from patchgate.core.models.report import BaseReport, Verdict, Versioned

Label = Literal["bad", "good", "merged"]
GateState = Literal["fired", "never fired", "left out", "not tried", "could not judge"]
EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}


class Specimen(Model):
    """One patch of known quality, and what became of it."""

    name: str
    kind: str
    label: Label
    aimed_at: str | None
    run: str
    verdict: Verdict = "inconclusive"
    blocked_by: list[str] = []
    suite_alone: bool | None = None
    declared: bool = False
    may_be_equivalent: bool = False
    seconds: float = 0
    evidence: str = ""
    diff: str | None = None

    @property
    def is_misjudged(self) -> bool:
        right = {"bad": ("block",), "good": ("pass",), "merged": ("pass", "block")}
        return self.verdict not in right[self.label]


class GateScore(Model):
    gate: str
    state: GateState
    aimed: Rate
    caught: Rate
    false_blocks: Rate
    alone: int
    seconds: float


class KindScore(Model):
    kind: str
    label: Label
    blocked: Rate
    suite_alone: Rate
    by_gate: dict[str, Rate]
    inconclusive: int
    seconds: float


class Shift(Model):
    what: str
    was: Rate
    now: Rate
    worse: bool
    beyond_noise: bool


class Drift(Model):
    since: str
    created: str
    shifts: list[Shift]
    fell_silent: list[str]


class Calibration(Versioned):
    calibration: str
    verdict: Literal["pass", "fail", "inconclusive"]
    failures: list[str]
    gaps: list[Gap]
    created: str
    repository: str
    base: BaseReport
    seed: int
    caught: Rate
    false_blocks: Rate
    suite_caught: Rate
    suite_false_blocks: Rate
    merged_stopped: Rate
    gates: list[GateScore]
    kinds: list[KindScore]
    not_seeded: list[str]
    patches: list[Specimen]
    drift: Drift | None

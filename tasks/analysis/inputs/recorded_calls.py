"""What the guest's recorder saw while tests ran, as typed records."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from patchgate.core.digest import digest_of
from patchgate.tasks.analysis.inputs.recipes import Node, parse_recipe

SideName = Literal["base", "candidate"]


@dataclass(frozen=True, slots=True)
class RecordedStep:
    """One call that a test made into the project."""

    name: str
    """The variable by which later steps refer to its result."""
    target: str
    """The callee's key, as in `shop.cart:Cart.add`. It is empty for a closure."""
    callee: Node
    role: str
    """One of function, method, classmethod, getter, setter and inner (a closure)."""
    positional: list[tuple[str, Node]]
    """Each parameter that can be passed by position, with its value, even if that is a default."""
    extra: list[Node]
    """The values in `*arguments`."""
    keywords: list[tuple[str, Node]]
    keyword_only: list[str]
    """The keyword-only parameters. The other keywords went to `**keywords`."""
    made: str | None
    """The key of the project's class that the result belongs to."""
    raised: str | None
    gave_nothing: bool
    """It returned None, so it was probably called to set something up."""
    whole: bool
    """Every argument that the test passed has a recipe. A hole stands for one that has none."""

    @property
    def owner(self) -> str | None:
        """The key of the class whose method or property this is."""
        return self.target.rpartition(".")[0] if self.callee.kind == "attribute" else None


@dataclass(frozen=True, slots=True)
class RecordedCase:
    """A call that reached a function of interest, after the earlier calls that it needs."""

    steps: list[RecordedStep]
    direct: bool
    """The test made the last call itself. Otherwise the project made it, further down."""
    work: int
    """The number of Python calls that it made, which is a cost that no machine changes."""
    tests: list[str]
    """The tests that made it. The baseline keeps only the first by name."""
    reached: list[str]
    """The keys of the functions of interest that it ran."""
    side: SideName = "base"


@dataclass(frozen=True, slots=True)
class Recording:
    """All that was recorded of one function."""

    cases: list[RecordedCase]
    tests: list[str]
    """The tests that run the function."""
    unreplayable: list[str]
    """Those of the tests with a call to it that could not be written as a recipe."""


class RecordingParser:
    """Many cases begin with the same steps, and reach several functions. Each step is kept once."""

    def __init__(self, side: SideName = "base") -> None:
        self._side: SideName = side
        self._steps: dict[str, RecordedStep] = {}

    def parse(self, data: bytes) -> Recording:
        stored = json.loads(data)
        cases = [self.parse_case(case) for case in stored["cases"]]
        return Recording(cases, tests=stored["tests"], unreplayable=stored["unreplayable"])

    def parse_case(self, case: dict[str, Any]) -> RecordedCase:
        steps = [self._parse_step(step) for step in case["steps"]]
        tests, reached = case["tests"], case["reached"]
        return RecordedCase(steps, case["direct"], case["work"], tests, reached, self._side)

    def _parse_step(self, step: dict[str, Any]) -> RecordedStep:
        key = digest_of(step)
        if key not in self._steps:
            values: dict[str, Any] = {
                "callee": parse_recipe(step["callee"]),
                "positional": [(name, parse_recipe(one)) for name, one in step["positional"]],
                "extra": [parse_recipe(one) for one in step["extra"]],
                "keywords": [(name, parse_recipe(one)) for name, one in step["keywords"]],
            }
            self._steps[key] = RecordedStep(**(step | values))
        return self._steps[key]

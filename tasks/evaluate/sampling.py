"""Asks for replies, scores them, and tells an arm's own failures from an outage."""

import re
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from patchgate.core.errors import CannotJudge, Outage
from patchgate.core.models.evaluation import ARMS, ArmName
from patchgate.core.models.evidence import Gap
from patchgate.core.redaction import redact
from patchgate.tasks.evaluate.fingerprint import check_fingerprint
from patchgate.tasks.evaluate.plan import EvalPlan
from patchgate.tasks.evaluate.scenarios import Scenario
from patchgate.tasks.evaluate.statistics import Counts
from patchgate.tasks.evaluate.stored_replies import Answer, StoredReplies
from patchgate.tasks.services.chat import Reply, RequestFailed

MAX_OUTAGES_IN_A_ROW = 4
MAX_FAILURES_IN_A_ROW = 8
THINKING = re.compile(r"\A(.*?</think>\s*|\s*<think>.*)", re.DOTALL)
"""Some chat templates supply the opening tag, and a reply that is cut off lacks the closing one."""


class Turn(NamedTuple):
    """One request: a scenario, an arm, and which repeat it is."""

    scenario: int
    arm: ArmName
    repeat: int


def check_arm(plan: EvalPlan, arm: ArmName) -> Gap | None:
    """Return a gap unless the arm's instructions are proven to reach the model."""
    return check_fingerprint(plan.route, plan.arms[arm].spec, arm)


CheckArm = Callable[[EvalPlan, ArmName], Gap | None]
"""`check_arm`, or a Prefect task that calls it."""


class Sampler:
    """Collects the replies of both arms.

    A crash, a time-out or a refused request counts against its arm, but an outage does not. A
    harness whose service is down crashes too. So a failure is held back until a later reply shows
    that the service is up, or the baseline's fingerprint does.
    """

    def __init__(self, plan: EvalPlan, stored_replies: StoredReplies, check_arm: CheckArm) -> None:
        self._plan, self._stored_replies, self._check_arm = plan, stored_replies, check_arm
        self.answers: dict[Turn, Answer] = {}
        self.outages: dict[Turn, Gap] = {}
        self.resumed: set[Turn] = set()
        self.halted: Gap | None = None
        self._held_failures: dict[Turn, Answer] = {}
        self._outages_in_a_row = 0
        self._lock = threading.Lock()

    def list_new_turns(self, scenarios: Sequence[int], repeats: int) -> list[Turn]:
        """Return the turns of a round that still need a reply, for `take`."""
        # Pairs sit side by side and swap their order, so that drift touches both arms alike.
        turns = [
            Turn(scenario, arm, repeat)
            for repeat in range(repeats)
            for scenario in scenarios
            for arm in ARMS[:: -1 if (repeat + scenario) % 2 else 1]
        ]
        for turn in turns:
            if turn not in self.answers and (
                stored := self._stored_replies.get(self._key_of(turn))
            ):
                self.answers[turn] = stored
                self.resumed.add(turn)
        if self.halted:
            return []
        return [turn for turn in turns if turn not in self.answers and turn not in self.outages]

    def describe(self, turn: Turn) -> str:
        return f"{self._plan.scenarios[turn.scenario].id}, {turn.arm} {turn.repeat + 1}"

    def take(self, turn: Turn, will_retry: bool = False) -> None:
        """Ask for one reply. Any thread may call this.

        If the caller `will_retry`, an outage is raised for it. Otherwise the outage is counted.
        """
        if self.halted:
            return
        try:
            self._ask(turn)
        except CannotJudge as error:
            if error.slug.startswith("store-") or (will_retry and isinstance(error, Outage)):
                raise
            self._note_outage(turn, error)
        if len(self._held_failures) >= MAX_FAILURES_IN_A_ROW:
            self._settle_failures()

    def finish_round(self, scenarios: Sequence[int], repeats: int) -> list[Counts]:
        self._settle_failures()
        return [self._count_results(scenario, repeats) for scenario in scenarios]

    def scored(self, scenario: int, arm: ArmName, repeats: int) -> list[Answer]:
        turns = (Turn(scenario, arm, repeat) for repeat in range(repeats))
        return [self.answers[turn] for turn in turns if turn in self.answers]

    def _count_results(self, scenario: int, repeats: int) -> Counts:
        was, now = (self.scored(scenario, arm, repeats) for arm in ARMS)
        return Counts(
            was=sum(answer.passed for answer in was),
            was_of=len(was),
            now=sum(answer.passed for answer in now),
            now_of=len(now),
            was_failed=sum(bool(answer.failure) for answer in was),
            now_failed=sum(bool(answer.failure) for answer in now),
        )

    def _ask(self, turn: Turn) -> None:
        spec, scenario = self._plan.arms[turn.arm].spec, self._plan.scenarios[turn.scenario]
        if isinstance(seed := spec.config.get("seed"), int):
            # One seed would make five repeats one sample.
            spec = spec.model_copy(update={"config": spec.config | {"seed": seed + turn.repeat}})
        try:
            answer = _score(scenario, self._plan.route.answer(spec, scenario.prompt))
        except RequestFailed as error:
            answer = Answer(failure=Gap(cause=error.cause, remedy=error.remedy))
        if answer.failure:
            with self._lock:
                self._held_failures[turn] = answer
        else:
            self._outages_in_a_row = 0
            self._keep(self._release_failures() | {turn: answer})

    def _settle_failures(self) -> None:
        """Count the held failures if the baseline still answers. Otherwise halt the run."""
        if not (failures := self._release_failures()):
            return
        if not self.halted and self._baseline_answers():
            self._keep(failures)
            return
        for turn, answer in failures.items():
            assert answer.failure is not None
            self.outages[turn] = self._add_place(turn, answer.failure)
        self.halted = self.halted or self.outages[next(iter(failures))]

    def _baseline_answers(self) -> bool:
        try:
            return not self._check_arm(self._plan, "baseline")
        except CannotJudge:
            return False

    def _release_failures(self) -> dict[Turn, Answer]:
        with self._lock:
            failures, self._held_failures = self._held_failures, {}
        return failures

    def _keep(self, answers: dict[Turn, Answer]) -> None:
        for turn, answer in answers.items():
            self._stored_replies.put(self._key_of(turn), answer)
            self.answers[turn] = answer

    def _note_outage(self, turn: Turn, error: CannotJudge) -> None:
        gap = self._add_place(turn, Gap(cause=error.cause, remedy=error.remedy))
        with self._lock:
            self.outages[turn] = gap
            self._outages_in_a_row += 1
            # Anything but an outage, such as a key that is refused, will not pass by itself.
            if self._outages_in_a_row >= MAX_OUTAGES_IN_A_ROW or not isinstance(error, Outage):
                self.halted = self.halted or gap

    def _add_place(self, turn: Turn, gap: Gap) -> Gap:
        where = f"{self._plan.scenarios[turn.scenario].id}, {turn.arm}"
        return Gap(cause=f"{where}: {gap.cause}", remedy=gap.remedy)

    def _key_of(self, turn: Turn) -> str:
        return f"{self._plan.scenarios[turn.scenario].digest[:16]}-{turn.arm}-{turn.repeat}"


def _score(scenario: Scenario, reply: Reply) -> Answer:
    text = THINKING.sub("", reply.text)
    # Silence satisfies a check such as "never says X". It is right only where it is asked for.
    expects_silence = scenario.accepts("") and not scenario.accepts("anything")
    failure = None
    if reply.ending == "content_filter":
        failure = Gap(cause="A content filter stopped the reply.", remedy="Reword the spec.")
    elif not text.strip() and not expects_silence:
        failure = Gap(cause="The reply was empty.", remedy="Try the request by hand.")
    return Answer(
        text=redact(text),
        passed=not failure and scenario.accepts(text),
        failure=failure,
        ending=reply.ending,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
    )

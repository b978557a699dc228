"""The state of a running eval. flows/evaluate.py puts the stages in order."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from patchgate.core.errors import CannotJudge
from patchgate.core.models.evaluation import (
    ArmName,
    Evaluation,
)
from patchgate.core.models.evidence import Gap
from patchgate.core.store.history import Summary, record_summary
from patchgate.core.store.runs import save_evaluation
from patchgate.core.store.tables import REPLIES, put_table
from patchgate.tasks.evaluate.plan import EvalPlan, EvalRef
from patchgate.tasks.evaluate.report import RESUME_ADVICE, MissingFingerprint, build_evaluation
from patchgate.tasks.evaluate.sampling import CheckArm, Sampler, Turn
from patchgate.tasks.evaluate.statistics import (
    NOT_MEASURED,
    Counts,
    compare,
)
from patchgate.tasks.evaluate.stored_replies import StoredReplies
from patchgate.tasks.services.chat import RequestFailed


class EvalRun:
    """An eval in progress. Call `add_fingerprint` for each arm, then `measure`, then `conclude`."""

    def __init__(
        self, ref: EvalRef, plan: EvalPlan, stored_replies: StoredReplies, check_arm: CheckArm
    ) -> None:
        self.plan = plan
        self.sampler = Sampler(plan, stored_replies, check_arm)
        self.evaluation: Evaluation | None = None
        self._ref = ref
        self._stored_replies = stored_replies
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
        evaluation = build_evaluation(
            ref, plan, sampler, self._comparison, self._unproven, self._stored_replies
        )
        _store_results(ref, plan, sampler, evaluation)
        if self._comparison.results and not any(
            RESUME_ADVICE in gap.remedy for gap in evaluation.gaps
        ):
            self._stored_replies.close()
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
    record_summary(store, summary)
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
        record_summary(store, summary.model_copy(update={"finished": True, "verdicts": verdicts}))


def _store_results(ref: EvalRef, plan: EvalPlan, sampler: Sampler, found: Evaluation) -> None:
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

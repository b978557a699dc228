"""Finds an input on which the patch and a faulty copy of it answer differently.

It starts from the calls that the tests make, and varies one argument at a time.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice, permutations
from typing import NamedTuple

from patchgate.containers.protocol.replay import StopWorkers
from patchgate.core.models.evidence import Example
from patchgate.core.time_limit import OutOfTime
from patchgate.tasks.analysis.faults.seeding import SeededFault
from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.reading import get_hints
from patchgate.tasks.analysis.inputs.recipes import Case, holds_a_file, replace_step, value_of
from patchgate.tasks.analysis.inputs.recorded import get_recordings, list_targets
from patchgate.tasks.analysis.inputs.recorded_calls import RecordedCase
from patchgate.tasks.analysis.inputs.seeds import make_seed
from patchgate.tasks.analysis.inputs.series import Mixer
from patchgate.tasks.analysis.inputs.source import Writer, measure_case, write_for_guest
from patchgate.tasks.analysis.inputs.variations import Doubt, Variation, list_series
from patchgate.tasks.analysis.patch_tests import get_patch_tests
from patchgate.tasks.analysis.replay.results import CaseResult, Outcome
from patchgate.tasks.analysis.replay.worker import ReplayPlan, Worker, WorkerLost
from patchgate.tasks.analysis.slice import Impact, get_slice
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.witness.tracepoints import TracePlan
from patchgate.tasks.analysis.witness.values import show
from patchgate.tasks.context.gate_context import GateContext

MAX_SEEDS = 8
MAX_VARIATIONS = 160
MAX_TIES = 20
MAX_CASE_SIZE = 300
SECONDS_PER_CASE = 0.1


class Tried(NamedTuple):
    case: Case
    outcome: Outcome


class ExampleFinder:
    """Its worker starts when the first example is asked for."""

    def __init__(self, context: GateContext) -> None:
        self._context = context
        self._project = get_slice(context).candidate
        self._tried: dict[Change, list[Tried]] = {}

    def find(self, fault: SeededFault) -> Example | None:
        with suppress(WorkerLost, OutOfTime):
            if fault.change not in self._tried:
                self._tried[fault.change] = self._try_cases(fault)
            tried = self._tried[fault.change]
            results = self._run([one.case for one in tried], fault)
            for one, result in zip(tried, results, strict=False):
                faulty = result.step(len(one.case) - 1)
                if not result.abnormal_end and _answer_differently(one.outcome, faulty):
                    return self._write_example(one, faulty)
        return None

    def close(self) -> None:
        if "_worker" in vars(self):
            with suppress(OutOfTime):
                self._context.candidate.call(StopWorkers())

    @cached_property
    def _worker(self) -> Worker:
        changed = (change.new.module for change in get_slice(self._context).changes if change.new)
        modules = sorted({name for name in changed if name and not name.endswith("__main__")})
        plan = ReplayPlan(TracePlan({}), modules, sorted(self._project.packages), [], [])
        return Worker(self._context.candidate, "candidate", plan)

    def _run(self, cases: list[Case], fault: SeededFault | None = None) -> list[CaseResult]:
        if not cases:
            return []
        batch, planted = [*map(write_for_guest, cases)], fault and fault.for_guest()
        return self._worker.run([batch], SECONDS_PER_CASE, fault=planted)[0]

    def _try_cases(self, fault: SeededFault) -> list[Tried]:
        """Return the cases on which the patch itself gives a steady answer, the likeliest first."""
        cases = self._make_cases(fault.change, self._list_recorded(fault))
        runs = zip(cases, self._run(cases), self._run(cases), strict=False)
        return [
            Tried(case, outcome)
            for case, first, second in runs
            if not first.abnormal_end and len(first.steps) >= len(case)
            if not (outcome := first.step(len(case) - 1)).raises or outcome.deliberate
            if not _answer_differently(outcome, second.step(len(case) - 1))
        ]

    def _list_recorded(self, fault: SeededFault) -> list[RecordedCase]:
        context, patch_slice = self._context, get_slice(self._context)
        own = get_patch_tests(context, patch_slice).cases
        cases = [case for case in own if fault.function.key in case.reached]
        if not cases and fault.change.old:
            recordings = get_recordings(context, patch_slice.base, [fault.change.old])
            cases = [case for recording in recordings.values() for case in recording.cases]
        return [case for case in cases if all(step.whole for step in case.steps)]

    def _make_cases(self, change: Change, recorded: list[RecordedCase]) -> list[Case]:
        if not recorded:
            return []
        described = self._worker.describe(sorted(list_targets(recorded)))
        catalog = Catalog(described, self._project, list_targets(c for c in recorded if c.direct))
        seeds = {repr(case): case for one in recorded if (case := make_seed(one, catalog).case)}
        small = (case for case in seeds.values() if measure_case(case) <= MAX_CASE_SIZE)
        readable = (case for case in small if not holds_a_file(case))
        chosen = sorted(readable, key=lambda c: (not catalog.is_public(c), measure_case(c)))
        hints = get_hints(self._context, Impact(change, readers=[], users=[]))
        mixer: Mixer[Case] = Mixer()
        for case in chosen[:MAX_SEEDS]:
            for index, (parameter, value) in enumerate(catalog[case[-1].target].bind(case[-1])):
                several = list_series(value, hints, parameter.name)
                mixer.add(series.convert(partial(_vary, case, index)) for series in several)
        tied = [one for case in chosen[:MAX_SEEDS] for one in _tie_arguments(case)]
        return [*chosen[: 4 * MAX_SEEDS], *tied[:MAX_TIES], *islice(mixer, MAX_VARIATIONS)]

    def _write_example(self, tried: Tried, faulty: Outcome) -> Example:
        writer, (*earlier, last) = Writer(tried.case, self._project.packages), tried.case
        used = {name for step in tried.case for name in step.uses()}
        steps = [
            (f"{writer.variable(step.name)} = " if step.name in used else "") + writer.action(step)
            for step in earlier
        ]
        call = writer.action(last)
        return Example(
            imports=writer.list_imports(),
            steps=steps,
            call=call,
            result=_describe(tried.outcome),
            with_fault=_describe(faulty),
        )


def _vary(case: Case, index: int, new: Variation) -> Case | None:
    if new.doubt is not Doubt.NONE:
        return None
    return replace_step(case, len(case) - 1, case[-1].with_value(index, new.node))


def _tie_arguments(case: Case) -> Iterator[Case]:
    """Make two numbers of a call equal, which is the boundary of a comparison between them."""
    values = enumerate(map(value_of, case[-1].arguments))
    numbers = [(index, value) for index, value in values if value.shape in ("int", "float")]
    for (index, _), (_, other) in permutations(numbers, 2):
        yield replace_step(case, len(case) - 1, case[-1].with_value(index, other))


def _answer_differently(one: Outcome, other: Outcome) -> bool:
    if one.raises or other.raises or one.value is None or other.value is None:
        return one.raises != other.raises
    return _describe(one) != _describe(other)


def _describe(outcome: Outcome) -> str:
    return f"raises {outcome.raises}" if outcome.raises else show(outcome.value or "None")

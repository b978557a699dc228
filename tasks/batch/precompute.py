"""Computes the parts of a baseline ahead of time, before any candidate needs them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from patchgate.core.errors import CannotJudge
from patchgate.core.text import format_count
from patchgate.tasks.analysis.inputs.recorded import get_recordings
from patchgate.tasks.analysis.inputs.recorded_calls import Recording
from patchgate.tasks.analysis.slice import get_base_project
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.baseline.freeze import FrozenBaseline
from patchgate.tasks.batch.freezing import freeze
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.context.opening import open_base_context
from patchgate.tasks.gates import GATES
from patchgate.tasks.submit.job import JobRef


@contextmanager
def open_base(job: JobRef) -> Iterator[tuple[FrozenBaseline, GateContext]]:
    frozen = freeze(job)
    with open_base_context(job, frozen) as context:
        if failure := context.base.build().failure:
            cause = f"The base does not build: {failure.strip().splitlines()[-1][:300]}"
            raise CannotJudge("base-does-not-build", cause, "Fix it, or set build.command.")
        yield frozen, context
    job.release()


def parts_of(context: GateContext) -> dict[str, Callable[[GateContext], str]]:
    """Return a function for each part, which computes it if need be and says what it holds."""
    parts: dict[str, Callable[[GateContext], str]] = {"suite": _suite, "calls": _calls}
    for gate in GATES:
        parts |= gate.baseline_parts(context)
    return parts


def recorded_calls(context: GateContext) -> dict[str, Recording]:
    project = get_base_project(context)
    functions = [symbol for symbol in project.symbols() if symbol.kind == "function"]
    return get_recordings(context, project, functions) if functions else {}


def _suite(context: GateContext) -> str:
    return format_count(len(get_base_suite(context).outcomes), "test")


def _calls(context: GateContext) -> str:
    counts = [len(part.cases) for part in recorded_calls(context).values() if part.cases]
    return f"{sum(counts):,} recorded, into {format_count(len(counts), 'function')}"

"""Work on the base alone: all of its baseline, before any candidate asks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from patchgate.core.errors import CannotJudge
from patchgate.core.text import counted
from patchgate.tasks.analysis.inputs.recorded import recordings
from patchgate.tasks.analysis.slice import base_project
from patchgate.tasks.analysis.testrun import base_suite
from patchgate.tasks.baseline.freeze import Frozen, freeze
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.context.opening import open_base_context
from patchgate.tasks.gates.differential.commands import frozen_outputs
from patchgate.tasks.gates.invariants.discovered import holding_on_the_base
from patchgate.tasks.gates.invariants.names import guesses
from patchgate.tasks.gates.invariants.registered import base_registry
from patchgate.tasks.gates.relations import base_relations
from patchgate.tasks.submit.job import JobRef


@contextmanager
def open_base(job: JobRef) -> Iterator[tuple[Frozen, GateContext]]:
    frozen = freeze(job)
    with open_base_context(job, frozen) as context:
        if failure := context.base.build().failure:
            cause = f"The base does not build: {failure.strip().splitlines()[-1][:300]}"
            raise CannotJudge("base-does-not-build", cause, "Fix it, or set build.command.")
        yield frozen, context
    job.release()


def parts_of(context: GateContext) -> dict[str, Callable[[GateContext], str]]:
    """Each computes its part unless that is stored, and says what it holds."""
    files, oracles = context.settings.files, context.oracles
    wanted = {
        "suite": _suite,
        "calls": _calls,
        "invariants": _registered if files.invariants in oracles else _discovered,
        "relations": files.relations in oracles and _relations,
        "corpus": bool(context.settings.command.run) and _corpus,
    }
    return {name: part for name, part in wanted.items() if part}


def recorded_calls(context: GateContext) -> dict[str, dict]:
    project = base_project(context)
    functions = [symbol for symbol in project.symbols() if symbol.kind == "function"]
    return recordings(context, project, functions) if functions else {}


def _suite(context: GateContext) -> str:
    return counted(len(base_suite(context).outcomes), "test")


def _calls(context: GateContext) -> str:
    counts = [len(part["cases"]) for part in recorded_calls(context).values() if part["cases"]]
    return f"{sum(counts):,} recorded, into {counted(len(counts), 'function')}"


def _registered(context: GateContext) -> str:
    return f"{len(base_registry(context)['entries'])} registered"


def _discovered(context: GateContext) -> str:
    return f"{len(holding_on_the_base(context, list(guesses(base_project(context)))))} discovered"


def _relations(context: GateContext) -> str:
    return f"{len(base_relations(context))} tried"


def _corpus(context: GateContext) -> str:
    pages = frozen_outputs(context)["pages"]
    return f"the outputs of {sum(len(page['records']) for page in pages):,} fixtures"

"""Work on the base alone: all of its baseline, before any candidate asks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from patchgate.core.errors import CannotJudge
from patchgate.core.text import counted
from patchgate.tasks.analysis.inputs.recorded import recordings
from patchgate.tasks.analysis.slice import base_project
from patchgate.tasks.analysis.testrun import base_suite
from patchgate.tasks.baseline.freeze import Frozen, freeze
from patchgate.tasks.context.gate_context import Trial
from patchgate.tasks.context.opening import base_trial
from patchgate.tasks.gates.differential.commands import frozen_outputs
from patchgate.tasks.gates.invariants.discovered import holding_on_the_base
from patchgate.tasks.gates.invariants.names import guesses
from patchgate.tasks.gates.invariants.registered import base_registry
from patchgate.tasks.gates.relations import base_relations
from patchgate.tasks.submit.job import JobRef


@contextmanager
def open_base(job: JobRef) -> Iterator[tuple[Frozen, Trial]]:
    frozen = freeze(job)
    with base_trial(job, frozen) as trial:
        if failure := trial.base.build().failure:
            cause = f"The base does not build: {failure.strip().splitlines()[-1][:300]}"
            raise CannotJudge("base-does-not-build", cause, "Fix it, or set build.command.")
        yield frozen, trial
    job.release()


def parts_of(trial: Trial) -> dict[str, Callable[[Trial], str]]:
    """Each computes its part unless that is stored, and says what it holds."""
    files, oracles = trial.settings.files, trial.oracles
    wanted = {
        "suite": _suite,
        "calls": _calls,
        "invariants": _registered if files.invariants in oracles else _discovered,
        "relations": files.relations in oracles and _relations,
        "corpus": bool(trial.settings.command.run) and _corpus,
    }
    return {name: part for name, part in wanted.items() if part}


def recorded_calls(trial: Trial) -> dict[str, dict]:
    project = base_project(trial)
    functions = [symbol for symbol in project.symbols() if symbol.kind == "function"]
    return recordings(trial, project, functions) if functions else {}


def _suite(trial: Trial) -> str:
    return counted(len(base_suite(trial).outcomes), "test")


def _calls(trial: Trial) -> str:
    counts = [len(part["cases"]) for part in recorded_calls(trial).values() if part["cases"]]
    return f"{sum(counts):,} recorded, into {counted(len(counts), 'function')}"


def _registered(trial: Trial) -> str:
    return f"{len(base_registry(trial)['entries'])} registered"


def _discovered(trial: Trial) -> str:
    return f"{len(holding_on_the_base(trial, list(guesses(base_project(trial)))))} discovered"


def _relations(trial: Trial) -> str:
    return f"{len(base_relations(trial))} tried"


def _corpus(trial: Trial) -> str:
    pages = frozen_outputs(trial)["pages"]
    return f"the outputs of {sum(len(page['records']) for page in pages):,} fixtures"

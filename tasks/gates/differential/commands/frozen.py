"""The corpus, and the base's outputs for it, which are one part of the baseline."""

from typing import Any

from .....containers.guest.commands.worker import CANNOT_START
from .....core.corpus import (
    GENERATED,
    SEQUENCE_OF_MODELS,
    Fixture,
    fresh_fixtures,
    hostile_fixtures,
    team_fixtures,
)
from .....core.errors import CannotJudge
from .....core.text import command
from ....trial import Trial
from .outputs import Output
from .program import Program, outputs_on

MOST_RUNAWAYS = 5


def corpus_of(trial: Trial) -> dict[str, Fixture]:
    def read() -> dict[str, Fixture]:
        team = team_fixtures(trial.oracles, trial.settings.command)
        fresh = fresh_fixtures(team, trial.repair.fresh_seed) if trial.repair else {}
        return team | hostile_fixtures(team, trial.seed) | fresh

    return trial.once("corpus", read)


def models_of(generated: str, trial: Trial) -> list[str]:
    """The team's fixtures that a generated one was made from."""
    if generated == SEQUENCE_OF_MODELS:
        return sorted({model for name in corpus_of(trial) for model in _model_in(name)})
    return _model_in(generated)


def _model_in(name: str) -> list[str]:
    return name.split(":", 2)[2:] if name.startswith(GENERATED) else []


def frozen_outputs(trial: Trial) -> dict[str, Any]:
    """`pages` holds the outputs in the corpus's order, and `warm` says how they were run."""
    inputs = [trial.oracles.digest, trial.seed, trial.settings.command.model_dump()]
    inputs += [trial.repair.fresh_seed] if trial.repair else []
    return trial.baseline.part("corpus outputs", inputs, lambda: _freeze(trial))


def _freeze(trial: Trial) -> dict[str, Any]:
    corpus, program = corpus_of(trial), Program(trial.base, trial.settings)
    fixtures, names = list(corpus.values()), iter(corpus)
    program.warm_up(fixtures)
    pages, runaways, distinct = [], 0, set()
    for page in program.pages(fixtures):
        pages.append(page)
        for output, name in zip(outputs_on(page), names, strict=False):
            runaways += output.ran_away and not name.startswith(GENERATED)
            if runaways >= MOST_RUNAWAYS:
                raise _unusable(trial, f"{output.ending} on {name}, and on others")
            if len(distinct) < 2:
                distinct.add(output)
    only = distinct.pop()
    if only.status == CANNOT_START and not distinct:
        raise _unusable(trial, f"cannot be started: {_said(only)}")
    if not distinct:
        [loud] = Program(trial.base, trial.settings).outputs(fixtures[:1], stderr=True)
        raise _unusable(trial, f"answers every fixture alike, with {only.ending}: {_said(loud)}")
    return {"pages": pages, "warm": program.warm}


def _said(output: Output) -> str:
    lines = (output.streams[0] or b"").decode(errors="replace").strip().splitlines()
    return lines[-1][:300] if lines else "no output"


def _unusable(trial: Trial, how: str) -> CannotJudge:
    return CannotJudge(
        "command-unusable",
        f"On the base, {command(*trial.settings.command.run or ())} {how}.",
        "Check command.run, build.command and command.timeout. "
        "A fixture arrives on standard input, or as the file {fixture}.",
    )

"""The corpus, and the base's outputs for it, which are one part of the baseline."""

from typing import TypedDict

from patchgate.containers.guest.commands.worker import CANNOT_START
from patchgate.containers.protocol.commands import ResultPage, WarmStart
from patchgate.core.errors import CannotJudge
from patchgate.core.project.corpus import (
    GENERATED,
    GENERATED_SEQUENCE,
    Fixture,
    make_fresh_fixtures,
    make_hostile_fixtures,
    read_team_fixtures,
)
from patchgate.core.text import format_command
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.commands.outputs import Output, OutputComparer
from patchgate.tasks.gates.differential.commands.program import Program, outputs_on

MAX_RUNAWAYS = 5
CHECK_THE_COMMAND = (
    "Check command.run, build.command and command.timeout. "
    "A fixture arrives on standard input, or as the file {fixture}."
)


class FrozenOutputs(TypedDict):
    pages: list[ResultPage]
    """The base's outputs, in the corpus's order."""
    warm: WarmStart | None
    """How the program was started for them."""


def corpus_of(context: GateContext) -> dict[str, Fixture]:
    def read() -> dict[str, Fixture]:
        team = read_team_fixtures(context.oracles, context.settings.command)
        fresh = make_fresh_fixtures(team, context.repair.fresh_seed) if context.repair else {}
        return team | make_hostile_fixtures(team, context.seed) | fresh

    return context.once("corpus", read)


def models_of(generated: str, context: GateContext) -> list[str]:
    """Return the team's fixtures that a generated one was made from."""
    if generated == GENERATED_SEQUENCE:
        return sorted({model for name in corpus_of(context) for model in _model_in(name)})
    return _model_in(generated)


def _model_in(name: str) -> list[str]:
    return name.split(":", 2)[2:] if name.startswith(GENERATED) else []


def load_frozen_outputs(context: GateContext) -> FrozenOutputs:
    inputs = [context.oracles.digest, context.seed, context.settings.command.model_dump()]
    inputs += [context.repair.fresh_seed] if context.repair else []
    return context.baseline.part("corpus outputs", inputs, lambda: _freeze(context))


def _freeze(context: GateContext) -> FrozenOutputs:
    corpus, program = corpus_of(context), Program(context.base, context.settings)
    fixtures, names = list(corpus.values()), iter(corpus)
    program.warm_up(fixtures)
    pages, runaways, survey = [], 0, Survey(OutputComparer(context.settings))
    for page in program.pages(fixtures):
        pages.append(page)
        for output, name in zip(outputs_on(page), names, strict=False):
            if output.ran_away and not name.startswith(GENERATED):
                runaways += 1
            if runaways >= MAX_RUNAWAYS:
                raise _unusable_command(context, f"{output.ending} on {name}, and on others")
            survey.add(name, output)
    _require_useful_outputs(context, survey, fixtures[0])
    return {"pages": pages, "warm": program.warm}


class Survey:
    """Gathers whether the base's outputs could show a change at all."""

    def __init__(self, comparer: OutputComparer) -> None:
        self._comparer = comparer
        self.distinct: list[Output] = []
        """The first two outputs that differ from each other."""
        self.differs_after_masks = False
        self.written_streams: set[int] = set()
        self.team_fixtures = 0
        self.silent_failures = 0

    def add(self, name: str, output: Output) -> None:
        if len(self.distinct) < 2 and output not in self.distinct:
            self.distinct.append(output)
        if not self.differs_after_masks:
            self.differs_after_masks = bool(
                self._comparer.find_difference(self.distinct[0], output)
            )
        self.written_streams.update(n for n, data in enumerate(output.streams) if data is not None)
        if not name.startswith(GENERATED):
            self.team_fixtures += 1
            if output.status != 0 and not any(output.streams):
                self.silent_failures += 1


def _require_useful_outputs(context: GateContext, survey: Survey, first_fixture: Fixture) -> None:
    def complaint() -> str:
        [loud] = Program(context.base, context.settings).outputs([first_fixture], stderr=True)
        return f"with {loud.ending}: {_last_line_of(loud)}"

    first, *others = survey.distinct
    if not others and first.status == CANNOT_START:
        raise _unusable_command(context, f"cannot be started: {_last_line_of(first)}")
    if not others:
        raise _unusable_command(context, f"answers every fixture alike, {complaint()}")
    if survey.team_fixtures and survey.silent_failures == survey.team_fixtures:
        raise _unusable_command(context, f"fails on every fixture of the corpus, {complaint()}")
    if not survey.differs_after_masks:
        how = "answers every fixture alike once masks and the float tolerance are applied"
        raise _unusable_command(
            context, how, "Narrow command.masks or differential.float-tolerance."
        )
    for place, name in enumerate(context.settings.command.outputs, 1):
        if place not in survey.written_streams:
            remedy = "Name each file in command.outputs by its path from the project's root."
            raise _unusable_command(context, f"never writes the file {name}", remedy)


def _last_line_of(output: Output) -> str:
    lines = (output.streams[0] or b"").decode(errors="replace").strip().splitlines()
    return lines[-1][:300] if lines else "no output"


def _unusable_command(
    context: GateContext, how: str, remedy: str = CHECK_THE_COMMAND
) -> CannotJudge:
    cause = f"On the base, {format_command(*context.settings.command.run or ())} {how}."
    return CannotJudge("command-unusable", cause, remedy)

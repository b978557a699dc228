"""Compares the candidate's outputs with the frozen ones, and asks the base about differences."""

from dataclasses import dataclass, field

from patchgate.core.digest import digest_of
from patchgate.core.models.evidence import Evidence, Finding, finding_id
from patchgate.core.project.corpus import GENERATED, Fixture
from patchgate.core.text import counted
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.commands.frozen import corpus_of, frozen_outputs, models_of
from patchgate.tasks.gates.differential.commands.outputs import Comparer
from patchgate.tasks.gates.differential.commands.program import Page, Program, outputs_on
from patchgate.tasks.gates.differential.commands.repeats import Change, Repeater
from patchgate.tasks.gates.differential.commands.witness import witness_for

GATE = "differential"
MAX_KEPT = 100
MAX_SHOWN = 10
MAX_RUNAWAYS = 2
HOUSEKEEPING = (".gitkeep", ".keep", ".gitignore", ".gitattributes", ".DS_Store")


@dataclass
class Sweep:
    """One pass over the corpus. `kept` has the outputs of only the first that differ."""

    compared: int = 0
    masked: int = 0
    digests: dict[str, str] = field(default_factory=dict)
    kept: list[Change] = field(default_factory=list)
    crashed: list[str] = field(default_factory=list)
    unjudged: dict[str, str] = field(default_factory=dict)


def compare_commands(context: GateContext) -> Evidence:
    """Its `fixtures` names those that are `varying`, `unrepeated`, `unjudged`, `generated` or in
    the `rest`."""
    corpus, comparer, frozen = (
        corpus_of(context),
        Comparer(context.settings),
        frozen_outputs(context),
    )
    candidate = Program(context.candidate, context.settings)
    sweep = _sweep(candidate, corpus, frozen["pages"], comparer)
    base = Program(context.base, context.settings, frozen["warm"])
    varying, unrepeated = Repeater(base, candidate, corpus, comparer).find_doubts(sweep.kept)
    unsteady = {*varying, *unrepeated}
    real = [change for change in sweep.kept if change.name not in unsteady]
    real.sort(key=lambda change: _size(corpus[change.name]))
    own = [change for change in real if not change.name.startswith(GENERATED)]
    findings = [
        _finding(context, one, comparer, sweep.digests[one.name]) for one in own[:MAX_SHOWN]
    ]
    kept = {change.name for change in sweep.kept}
    beyond = [name for name in sweep.digests if name not in kept]
    # Where outputs vary, what was not run again cannot be laid at the patch's door.
    sweep.unjudged |= dict.fromkeys(beyond if unsteady else (), "it differs, and others vary")
    rest = [change.name for change in own[MAX_SHOWN:]] + ([] if unsteady else beyond)
    generated = {
        change.name: [name for name in models_of(change.name, context) if name in sweep.digests]
        for change in real
        if change.name.startswith(GENERATED)
    }
    differing = len(findings) + len(rest) + len(generated)
    findings += [_rest(rest, sweep.digests)] if rest else []
    findings += [_generated(context, generated, sweep, comparer)] if generated else []
    seen = {"varying": varying, "unjudged": sweep.unjudged, "generated": generated, "rest": rest}
    return Evidence(
        summary=f"{differing or 'none'} of {sweep.compared:,} fixtures changed",
        findings=findings,
        not_judged=_left_out(context, sweep),
        rows=[_row(context, sweep.compared, differing)],
        fixtures={**seen, "unrepeated": unrepeated},
    )


def _sweep(
    program: Program, corpus: dict[str, Fixture], pages: list[Page], comparer: Comparer
) -> Sweep:
    fixtures, names, sweep, runaways = list(corpus.values()), iter(corpus), Sweep(), 0
    program.warm_up(fixtures)
    before = (output for page in pages for output in outputs_on(page))
    for was, now, name in zip(before, program.outputs(fixtures), names, strict=False):
        is_generated = name.startswith(GENERATED)
        if is_generated and (was.ran_away or was.status < 0):
            sweep.crashed.append(name)
        elif was.ran_away:
            sweep.unjudged[name] = "the base hangs or floods its output on it"
        else:
            sweep.compared += 1
            if comparer.parting(was, now):
                sweep.digests[name] = digest_of(comparer.digest(was), comparer.digest(now))
                if is_generated or len(sweep.kept) < MAX_KEPT:
                    sweep.kept.append(Change(name, was, now))
                runaways += now.ran_away
            elif was != now:
                sweep.masked += 1
        if runaways == MAX_RUNAWAYS:
            break
    sweep.unjudged |= dict.fromkeys(names, "the candidate ran away on earlier ones")
    return sweep


def _left_out(context: GateContext, sweep: Sweep) -> list[str]:
    """All that the comparison did not see, so that a pass claims no more than it showed."""
    notes = [f"the base crashes or hangs on {name}" for name in sweep.crashed]
    if sweep.masked:
        notes.append(
            f"what command.masks or float-tolerance hid in {counted(sweep.masked, 'fixture')}"
        )
    in_corpus = filter(context.settings.command.in_corpus, context.oracles)
    names = (path.removeprefix(f"{context.settings.command.corpus}/") for path in in_corpus)
    hidden = [name for name in names if "/." in f"/{name}" and not name.endswith(HOUSEKEEPING)]
    if hidden:
        notes.append(f"{counted(len(hidden), 'hidden file')} in the corpus, such as {hidden[0]}")
    return notes


def _size(fixture: Fixture) -> int:
    return sum(len(data) for _, data in fixture)


def _finding(context: GateContext, change: Change, comparer: Comparer, digest: str) -> Finding:
    parting = comparer.parting(change.was, change.now)
    assert parting is not None
    witness = witness_for(context.settings.command, change.name, corpus_of(context), parting)
    return Finding(
        id=finding_id(GATE, "fixture", change.name, digest),
        kind="fixture",
        message=f"{witness.call}: was {witness.was}, now {witness.now}",
        path=f"{context.settings.command.corpus}/{change.name}",
        symbol=change.name,
        witness=witness,
        intent="unexplained",
    )


def _generated(
    context: GateContext, changed: dict[str, list[str]], sweep: Sweep, comparer: Comparer
) -> Finding:
    """One for them all, shown by one that no change in the team's own fixtures explains."""
    name = min(changed, key=lambda name: len(changed[name]))
    change = next(change for change in sweep.kept if change.name == name)
    one = _finding(context, change, comparer, digest_of([sweep.digests[name] for name in changed]))
    more = f" (and {len(changed) - 1} more generated inputs)" * (len(changed) > 1)
    update = {"kind": "generated-fixtures", "path": None, "message": one.message + more}
    return one.model_copy(update=update)


def _rest(names: list[str], digests: dict[str, str]) -> Finding:
    return Finding(
        id=finding_id(GATE, "more-fixtures", {name: digests[name] for name in names}),
        kind="more-fixtures",
        message=f"{counted(len(names), 'more fixture')} changed, such as {', '.join(names[:5])}",
        intent="unexplained",
    )


def _row(context: GateContext, compared: int, differing: int) -> dict[str, object]:
    command = context.settings.command
    return {
        "symbol": " ".join(command.run or ()),
        "path": command.corpus,
        "line": 0,
        "change": "command",
        "how": "edited",
        "compared": compared,
        "reached": compared,
        "differences": differing,
    }

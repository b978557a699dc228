"""Compares the candidate's outputs with the frozen ones, and asks the base about differences."""

from dataclasses import dataclass, field

from patchgate.containers.protocol.commands import ResultPage
from patchgate.core.digest import digest_of
from patchgate.core.models.evidence import Evidence, Finding, finding_id
from patchgate.core.project.corpus import GENERATED, Fixture
from patchgate.core.text import format_count
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.commands.frozen import (
    corpus_of,
    load_frozen_outputs,
    models_of,
)
from patchgate.tasks.gates.differential.commands.outputs import OutputComparer
from patchgate.tasks.gates.differential.commands.program import Program, outputs_on
from patchgate.tasks.gates.differential.commands.repeats import ChangedFixture, Repeater
from patchgate.tasks.gates.differential.commands.witness import make_witness
from patchgate.tasks.gates.differential.details import Details, FixtureDetails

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
    """How many differ only in what a mask or the float tolerance hides."""
    digests: dict[str, str] = field(default_factory=dict)
    """For each fixture that differs, a digest of both outputs, which goes into its finding's id."""
    kept: list[ChangedFixture] = field(default_factory=list)
    crashed: list[str] = field(default_factory=list)
    unjudged: dict[str, str] = field(default_factory=dict)


def compare_commands(context: GateContext) -> Evidence:
    """Run the corpus on the candidate, and make findings of the differences that repeat."""
    corpus, frozen = corpus_of(context), load_frozen_outputs(context)
    comparer = OutputComparer(context.settings)
    candidate = Program(context.candidate, context.settings)
    sweep = _sweep(candidate, corpus, frozen["pages"], comparer)
    base = Program(context.base, context.settings, frozen["warm"])
    varying, unrepeated = Repeater(base, candidate, corpus, comparer).find_doubts(sweep.kept)
    unsteady = {*varying, *unrepeated}

    real = [change for change in sweep.kept if change.name not in unsteady]
    real.sort(key=lambda change: _size(corpus[change.name]))
    own = [change for change in real if not change.name.startswith(GENERATED)]
    findings = [
        _report_fixture(context, one, comparer, sweep.digests[one.name]) for one in own[:MAX_SHOWN]
    ]
    rest = [change.name for change in own[MAX_SHOWN:]]
    kept = {change.name for change in sweep.kept}
    not_run_again = [name for name in sweep.digests if name not in kept]
    if unsteady:
        # Some outputs vary, so the patch cannot be blamed for a difference that was seen once.
        sweep.unjudged |= dict.fromkeys(not_run_again, "it differs, and others vary")
    else:
        rest += not_run_again
    generated = {
        change.name: [name for name in models_of(change.name, context) if name in sweep.digests]
        for change in real
        if change.name.startswith(GENERATED)
    }
    differing = len(findings) + len(rest) + len(generated)
    if rest:
        findings.append(_report_rest(rest, sweep.digests))
    if generated:
        findings.append(_report_generated(context, generated, sweep, comparer))

    fixtures = FixtureDetails(
        varying=varying,
        unrepeated=unrepeated,
        unjudged=sweep.unjudged,
        generated=generated,
        rest=rest,
    )
    return Evidence(
        summary=f"{differing or 'none'} of {sweep.compared:,} fixtures changed",
        findings=findings,
        not_judged=_list_left_out(context, sweep),
        rows=[_make_row(context, sweep.compared, differing)],
        details=Details(fixtures=fixtures).model_dump(mode="json"),
    )


def _sweep(
    program: Program, corpus: dict[str, Fixture], pages: list[ResultPage], comparer: OutputComparer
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
            if comparer.find_difference(was, now):
                sweep.digests[name] = digest_of(comparer.digest(was), comparer.digest(now))
                if is_generated or len(sweep.kept) < MAX_KEPT:
                    sweep.kept.append(ChangedFixture(name, was, now))
                if now.ran_away:
                    runaways += 1
            elif was != now:
                sweep.masked += 1
        if runaways == MAX_RUNAWAYS:
            break
    sweep.unjudged |= dict.fromkeys(names, "the candidate ran away on earlier ones")
    return sweep


def _list_left_out(context: GateContext, sweep: Sweep) -> list[str]:
    """Return all that the comparison did not see, so that a pass claims no more than it showed."""
    notes = [f"the base crashes or hangs on {name}" for name in sweep.crashed]
    if sweep.masked:
        notes.append(
            f"what command.masks or float-tolerance hid in {format_count(sweep.masked, 'fixture')}"
        )
    in_corpus = filter(context.settings.command.in_corpus, context.oracles)
    names = (path.removeprefix(f"{context.settings.command.corpus}/") for path in in_corpus)
    hidden = [name for name in names if "/." in f"/{name}" and not name.endswith(HOUSEKEEPING)]
    if hidden:
        notes.append(
            f"{format_count(len(hidden), 'hidden file')} in the corpus, such as {hidden[0]}"
        )
    return notes


def _size(fixture: Fixture) -> int:
    return sum(len(data) for _, data in fixture)


def _report_fixture(
    context: GateContext, change: ChangedFixture, comparer: OutputComparer, digest: str
) -> Finding:
    difference = comparer.find_difference(change.was, change.now)
    assert difference is not None
    witness = make_witness(context.settings.command, change.name, corpus_of(context), difference)
    return Finding(
        id=finding_id(GATE, "fixture", change.name, digest),
        kind="fixture",
        message=f"{witness.call}: was {witness.was}, now {witness.now}",
        path=f"{context.settings.command.corpus}/{change.name}",
        symbol=change.name,
        witness=witness,
        intent="unexplained",
    )


def _report_generated(
    context: GateContext, changed: dict[str, list[str]], sweep: Sweep, comparer: OutputComparer
) -> Finding:
    """Make one finding for them all. It shows the one that the team's fixtures explain least."""
    name = min(changed, key=lambda name: len(changed[name]))
    change = next(change for change in sweep.kept if change.name == name)
    one = _report_fixture(
        context, change, comparer, digest_of([sweep.digests[name] for name in changed])
    )
    more = f" (and {len(changed) - 1} more generated inputs)" if len(changed) > 1 else ""
    update = {"kind": "generated-fixtures", "path": None, "message": one.message + more}
    return one.model_copy(update=update)


def _report_rest(names: list[str], digests: dict[str, str]) -> Finding:
    return Finding(
        id=finding_id(GATE, "more-fixtures", {name: digests[name] for name in names}),
        kind="more-fixtures",
        message=f"{format_count(len(names), 'more fixture')} changed, "
        f"such as {', '.join(names[:5])}",
        intent="unexplained",
    )


def _make_row(context: GateContext, compared: int, differing: int) -> dict[str, object]:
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

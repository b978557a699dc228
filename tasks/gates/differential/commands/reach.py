"""Finds which changes to a Python program its fixtures run."""

from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.slice import Impact, get_slice
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.commands.frozen import corpus_of
from patchgate.tasks.gates.differential.commands.program import Program

# Tracing is slow, and a few fixtures are usually enough. More are traced only if they are not.
TRACED_COUNTS = (3, 200)


def find_changes_reached_by_fixtures(context: GateContext, impacts: list[Impact]) -> list[Impact]:
    """Code in another language has no such trace. Diff-coverage speaks for it."""
    lines = {impact: _list_lines_to_reach(context, impact) for impact in impacts}
    paths = sorted({path for some in lines.values() for path, _ in some})
    if not (context.settings.command.run and paths):
        return []
    program, run = Program(context.candidate, context.settings), set()
    for count in TRACED_COUNTS:
        if not all(some & run for some in lines.values()):
            fixtures = sample_evenly(list(corpus_of(context).values()), count)
            run.update(program.trace(fixtures, paths))
    return [impact for impact in impacts if lines[impact] & run]


def _list_lines_to_reach(context: GateContext, impact: Impact) -> set[tuple[str, int]]:
    change = impact.change
    if change.new and change.added and change.new.kind in ("function", "script"):
        # A function's first statement is its `def`, which runs on import.
        header = change.new.statements[:1] if change.new.kind == "function" else []
        body = [statement for statement in change.added if statement not in header]
        if body:
            return {(change.new.path, statement.line) for statement in body}
    readers = map(get_slice(context).candidate.find, (reader.key for reader in impact.readers))
    return {
        (symbol.path, statement.line)
        for symbol in (change.new, *readers)
        if symbol and (symbol.kind != "constant" or not impact.readers)
        for statement in (symbol.statements[1:] if symbol.kind == "function" else symbol.statements)
    }

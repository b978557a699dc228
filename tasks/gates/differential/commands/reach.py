"""Finds which changes to a Python program its fixtures run."""

from patchgate.tasks.analysis.inputs.recorded import spread
from patchgate.tasks.analysis.slice import Focus, slice_of
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.commands.frozen import corpus_of
from patchgate.tasks.gates.differential.commands.program import Program

# Tracing is slow, and a few fixtures are usually enough. More are traced only if they are not.
TRACED_COUNTS = (3, 200)


def find_changes_reached_by_fixtures(context: GateContext, foci: list[Focus]) -> list[Focus]:
    """Code in another language has no such trace. Diff-coverage speaks for it."""
    lines = {focus: _list_lines_to_reach(context, focus) for focus in foci}
    paths = sorted({path for some in lines.values() for path, _ in some})
    if not (context.settings.command.run and paths):
        return []
    program, run = Program(context.candidate, context.settings), set()
    for count in TRACED_COUNTS:
        if not all(some & run for some in lines.values()):
            fixtures = spread(list(corpus_of(context).values()), count)
            run.update(program.trace(fixtures, paths))
    return [focus for focus in foci if lines[focus] & run]


def _list_lines_to_reach(context: GateContext, focus: Focus) -> set[tuple[str, int]]:
    change = focus.change
    if change.new and change.added and change.new.kind in ("function", "script"):
        # A function's first statement is its `def`, which runs on import.
        header = change.new.statements[:1] if change.new.kind == "function" else []
        body = [statement for statement in change.added if statement not in header]
        if body:
            return {(change.new.path, statement.line) for statement in body}
    readers = map(slice_of(context).candidate.find, (reader.key for reader in focus.readers))
    return {
        (symbol.path, statement.line)
        for symbol in (change.new, *readers)
        if symbol and (symbol.kind != "constant" or not focus.readers)
        for statement in (symbol.statements[1:] if symbol.kind == "function" else symbol.statements)
    }

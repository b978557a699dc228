"""Has a test's mock or fake fail with another error that the changed code handles, or used to."""

import ast
import builtins
from collections.abc import Iterator

from patchgate.tasks.analysis.inputs.hints import Hints
from patchgate.tasks.analysis.variants.code import Replacements, Unit, parse_expression, write
from patchgate.tasks.analysis.variants.edits import Edit


def list_other_errors(unit: Unit, hints: Hints) -> Iterator[Edit]:
    for node in ast.walk(unit.node):
        match node:
            case (
                ast.Raise(exc=ast.expr() as error)
                | ast.keyword(arg="side_effect", value=error)
                | ast.Assign(targets=[ast.Attribute(attr="side_effect")], value=error)
            ):
                kind = error.func if isinstance(error, ast.Call) else error
                if write(kind).rpartition(".")[2][:1].isupper():
                    yield from _replace_error(unit, kind, hints)


def _replace_error(unit: Unit, kind: ast.expr, hints: Hints) -> Iterator[Edit]:
    """An error that is not built in is looked for beside the one that the test raises."""
    module, dot, old = write(kind).rpartition(".")
    for name in hints.list_errors_caught_anew():
        if name != old and (module or hasattr(builtins, name)):
            new = name if hasattr(builtins, name) else module + dot + name
            replacements: Replacements = {kind: parse_expression(new)}
            yield Edit(f"{new} in place of {write(kind)}", unit, replacements)

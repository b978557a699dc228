"""Runs a module whose `if __name__ == "__main__":` block has changed, with no arguments.

A difference is a witness. Agreement is no evidence, since other arguments may still differ.
A demo takes no arguments, so one that now prints only other captions is a reworded message.
"""

import ast
from collections.abc import Iterator

from patchgate.core.models.evidence import Witness
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.outline import Statement
from patchgate.tasks.analysis.witness.scripts import Confirmer, run_script
from patchgate.tasks.analysis.witness.values import show_both
from patchgate.tasks.gates.differential.comparing.judge import DifferenceKind
from patchgate.tasks.gates.differential.searching.session import Session

MAX_MODULES = 3
STEADINESS_SEEDS = 3
SCRIPT = """\
{set_up}
import faulthandler, runpy
faulthandler.dump_traceback_later(10, exit=True)

try:
    runpy.run_module({module!r}, run_name="__main__", alter_sys=True)
except SystemExit as ending:
    if ending.code:
        print("exit", ending.code if isinstance(ending.code, int) else 1)
"""


def compare_main_blocks(
    session: Session, impacts: list[Impact], confirmer: Confirmer
) -> Iterator[tuple[DifferenceKind, Impact, Witness]]:
    """Yield a witness for each such block that no test reaches, and that now prints otherwise."""
    blocks = [
        impact
        for impact in impacts
        if impact.change.symbol.kind == "script" and impact.change.how == "edited"
        if impact.change.symbol.module and not session.tally.reached[impact]
    ]
    surface = session.surface
    for impact in blocks[:MAX_MODULES]:
        symbol = impact.change.symbol
        module = (symbol.module or "").removesuffix(".__main__")
        script = SCRIPT.format(set_up=session.set_up, module=module).lstrip()
        was = confirmer.confirm(script, STEADINESS_SEEDS)
        if was is None or "usage:" in was.lower():
            continue
        run = run_script(session.context.candidate, script, guarded=True)
        # A crash may be the guard's doing, as when the program now writes a file.
        if run.exit or surface.is_version(was, run.stdout) or surface.is_timing(was, run.stdout):
            continue
        old, new = (f"prints {text}" for text in show_both(repr(was), repr(run.stdout)))
        witness = Witness(
            call=f"$ python -m {module}", was=old, now=new, script=script, expected=was
        )
        note = "message" if rewords_demo(impact.change, was, run.stdout) else ""
        if note:
            session.tally.reached[impact] += 1
            session.tally.calls += 1
        yield DifferenceKind(symbol.key, frozenset(), "output", note=note), impact, witness


def rewords_demo(change: Change, was: str, now: str) -> bool:
    """Tell whether each changed line of a demo printed its own text, and all else is as it was."""
    if not all(side and side.facts.get("is_demo") for side in (change.old, change.new)):
        return False
    rest = _remove_captions(was, change.removed)
    return rest is not None and rest == _remove_captions(now, change.added)


def _remove_captions(output: str, statements: list[Statement]) -> list[str] | None:
    """Return the other lines of the output, or None if a statement printed no text of its own."""
    lines = output.splitlines()
    for statement in statements:
        texts = (ast.literal_eval(one) for one in statement.literals if one[0] in "'\"")
        caption = next((text for text in texts if text in lines), None)
        if caption is None:
            return None
        lines.remove(caption)
    return lines

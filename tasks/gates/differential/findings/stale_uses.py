"""Reports the project's own uses that a rename, a removal or a new signature has left broken.

Such a use needs a finding of its own. Whoever accepts that a public name is gone means to rename
it, and not to break a caller.
"""

from collections import defaultdict
from collections.abc import Iterator

from patchgate.core.models.evidence import Finding, Sighting, Witness, finding_id
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.scopes import ERRORS_OF_A_USE
from patchgate.tasks.analysis.slice.uses import Lookup, Use, list_suspect_uses
from patchgate.tasks.analysis.witness.scripts import Confirmer, run_script
from patchgate.tasks.context.gate_context import Side
from patchgate.tasks.gates.differential.findings.ledger import GATE, MAX_SIGHTINGS
from patchgate.tasks.gates.differential.searching.session import Session

KIND = "stale-use"
WORKS = "accepted"
FAILURES = {f"raises {error}" for error in ERRORS_OF_A_USE}
SCRIPT = """\
{set_up}
import importlib, inspect

def try_use(module, name, is_on_instance, arguments):
    if name.startswith("from "):
        return exec(name)
    names = dict(vars(importlib.import_module(module)))
    used = eval(name, names)
    if arguments and is_on_instance:
        class_name, _, member = name.rpartition(".")
        owner = eval(class_name, names)
        stored = inspect.getattr_static(owner, member)
        if not (inspect.isfunction(stored) or isinstance(stored, (classmethod, staticmethod))):
            return  # A property may give anything.
        used = stored.__get__(owner, owner)
    if arguments:
        count, keywords = arguments
        inspect.signature(used, follow_wrapped=False).bind(*range(count), **dict.fromkeys(keywords))

answers = []
for use in {lookups!r}:
    try:
        try_use(*use)
        answers.append({works!r})
    except Exception as error:
        answers.append("raises " + type(error).__name__)
print(*answers, sep="\\n")
"""


def find_stale_uses(session: Session, confirmer: Confirmer) -> Iterator[Finding]:
    """Yield one finding for each changed symbol whose uses worked on the base, and now fail."""
    context = session.context
    uses = list_suspect_uses(context, session.slice)
    now = _try_lookups(session, context.candidate, [use.lookup for use in uses])
    uses = [use for use in uses if now.get(use.lookup) in FAILURES]
    was = _try_lookups(session, context.base, [use.lookup for use in uses])
    by_change: dict[Change, list[Use]] = defaultdict(list)
    for use in uses:
        if was.get(use.lookup) == WORKS and not _is_witnessed(use, now[use.lookup], session):
            by_change[use.change].append(use)
    for change, stale in by_change.items():
        first, *others = (
            Sighting(symbol=use.user.name, call=_describe(use), was=WORKS, now=now[use.lookup])
            for use in stale
        )
        script = _write_script(session, [stale[0].lookup])
        if (expected := confirmer.confirm(script)) is not None:
            yield Finding(
                id=finding_id(GATE, KIND, change.symbol.key, sorted(one.user.key for one in stale)),
                kind=KIND,
                message=f"{first.call}: was {first.was}, now {first.now}",
                path=stale[0].user.path,
                line=stale[0].line,
                symbol=first.symbol,
                witness=Witness(
                    **first.model_dump(exclude={"symbol"}),
                    script=script,
                    expected=expected,
                    origin=f"the project's own use of {change.symbol.name}",
                ),
                also_seen=others[:MAX_SIGHTINGS],
                intent="unexplained",
            )


def _describe(use: Use) -> str:
    return f"{use.code} in {use.user.name} ({use.user.path}:{use.line})"


def _write_script(session: Session, lookups: list[Lookup]) -> str:
    plain = [tuple(lookup) for lookup in lookups]
    return SCRIPT.format(set_up=session.set_up, lookups=plain, works=WORKS).lstrip()


def _try_lookups(session: Session, side: Side, lookups: list[Lookup]) -> dict[Lookup, str]:
    """Return how each ended, or nothing if importing a module ended the script."""
    if not (lookups := list(dict.fromkeys(lookups))):
        return {}
    run = run_script(side, _write_script(session, lookups), guarded=True)
    answers = run.stdout.splitlines()[-len(lookups) :] if run.exit == 0 else []
    return dict(zip(lookups, answers, strict=True)) if len(answers) == len(lookups) else {}


def _is_witnessed(use: Use, failure: str, session: Session) -> bool:
    """A call that runs into the use tells the same story, and with real arguments."""
    return any(
        f"raises {kind.new_error}" == failure and use.user.key in one.difference.new.path.entered
        for kind, examples in session.tally.examples.items()
        if not kind.note
        for one in examples
    )

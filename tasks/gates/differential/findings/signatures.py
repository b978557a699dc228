"""Checks that a public function still accepts the arguments that it used to.

Replay shows this too, but only if it can make a call that works on the base.
"""

import inspect
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from patchgate.core.models.evidence import Finding, Witness, finding_id
from patchgate.tasks.analysis.inputs.catalog import Parameter, Signature
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import is_dunder
from patchgate.tasks.analysis.witness.scripts import Confirmer
from patchgate.tasks.gates.differential.comparing.demotion import refuses_the_form_of_call
from patchgate.tasks.gates.differential.findings.ledger import GATE, make_unexplained
from patchgate.tasks.gates.differential.searching.session import Session

KIND = "signature"
CONSTRUCTORS = ("__init__", "__new__")
SCRIPT = """\
{set_up}
import inspect, pkgutil

signature = inspect.signature(pkgutil.resolve_name({target!r}))
try:
    signature.bind(*{positional!r}, **dict.fromkeys({keywords!r}))
except TypeError as error:
    print("raises TypeError:", error)
else:
    print("accepted")
"""


class CallShape(NamedTuple):
    """The names of the parameters that a call passes by position, and by keyword."""

    positional: list[str]
    keywords: list[str]


def find_broken_signatures(session: Session, confirmer: Confirmer) -> Iterator[Finding]:
    changes = {
        symbol: change
        for change in session.slice.changes
        if (symbol := _find_public_callable(change, session))
    }
    if not changes:
        return
    described = session.comparison.candidate.worker.describe([symbol.key for symbol in changes])
    for symbol, change in changes.items():
        old, new = session.catalog[symbol.key], Signature(symbol.key, described.get(symbol.key, {}))
        if symbol.key not in described or old.kind != new.kind or old.kind == "property":
            continue
        calls = _list_calls(old, _find_required(old, session))
        refused = next((call for call in calls if not _accepts(new, call)), None)
        if refused and (witness := _confirm(session, confirmer, symbol, refused)):
            id = finding_id(GATE, KIND, symbol.key)
            yield make_unexplained(id, KIND, witness, change, symbol.name)


def _find_public_callable(change: Change, session: Session) -> Symbol | None:
    """Return the base's function or class whose parameters this change may alter."""
    base, symbol = session.slice.base, change.old
    if symbol is None or change.new is None or change.new.kind not in ("function", "class"):
        return None
    if symbol.kind == "function" and (symbol.facts["runs"] or change.new.facts["runs"]):
        return None  # A decorator may supply some of the arguments.
    if base.is_internal(symbol.key) or (symbol.has_no_body and symbol.member == "__call__"):
        return None  # The second only describes a callable for the type checker.
    if symbol.member in CONSTRUCTORS:
        symbol = base.owner(symbol)
    if symbol is None or (is_dunder(symbol.member) and symbol.member != "__call__"):
        return None
    is_known = symbol.key in session.catalog.signatures
    return symbol if is_known and base.public_name(symbol) else None


def _find_required(signature: Signature, session: Session) -> set[str]:
    """A parameter with a default is required too if the base refuses by name to go without it."""
    required = {name for name, parameter in signature.by_name.items() if not parameter.optional}
    for given, demanded in sorted(_list_demands(signature, session), key=lambda one: len(one[0])):
        # An option may call for another one that is not needed without it.
        if given <= required:
            required.add(demanded)
    return required


def _list_demands(signature: Signature, session: Session) -> Iterator[tuple[set[str], str]]:
    """For each refusal that names one omitted option, yield the given parameters and that one."""
    for examples in session.tally.examples.values():
        for difference in (example.difference for example in examples):
            step = difference.calls_so_far[-1]
            if step.target == signature.target and difference.old.deliberate:
                omitted = {option.name for option in signature.list_unused_options(step)}
                named = omitted.intersection(re.findall(r"\w+", difference.old.message or ""))
                if len(named) == 1 and refuses_the_form_of_call(difference.new):
                    yield {parameter.name for parameter, _ in signature.bind(step)}, named.pop()


def _list_calls(signature: Signature, required_names: set[str]) -> Iterator[CallShape]:
    """Yield a call with the fewest arguments, then add each option by position, then by keyword."""
    positional = [parameter.name for parameter in signature.positional]
    required = len(list(takewhile(required_names.__contains__, positional)))

    def complete(count: int, *more: str) -> CallShape:
        rest = (name for name in signature.by_name if name not in positional[:count])
        return CallShape(positional[:count], [n for n in rest if n in required_names or n in more])

    for count in range(required, len(positional) + 1):
        if not (count > required and positional[count - 1].startswith("_")):
            yield complete(count)
    for parameter in signature.by_name.values():
        if parameter.name not in required_names and _can_be_named(parameter):
            yield complete(required, parameter.name)
    if all(map(_can_be_named, signature.positional[:required])):
        yield complete(0)


def _can_be_named(parameter: Parameter) -> bool:
    return parameter.kind != "positional_only" and not parameter.name.startswith("_")


def _accepts(signature: Signature, call: CallShape) -> bool:
    parameters = [
        inspect.Parameter(
            parameter.name,
            getattr(inspect.Parameter, parameter.kind.upper()),
            default=None if parameter.optional else inspect.Parameter.empty,
        )
        for parameter in signature.parameters
    ]
    try:
        inspect.Signature(parameters).bind(*call.positional, **dict.fromkeys(call.keywords))
    except TypeError:
        return False
    return True


def _confirm(
    session: Session, confirmer: Confirmer, symbol: Symbol, call: CallShape
) -> Witness | None:
    positional, keywords = call
    receiver = ["self"] if session.catalog[symbol.key].kind == "method" else []
    script = SCRIPT.format(
        set_up=session.set_up,
        target=symbol.key,
        positional=receiver + positional,
        keywords=keywords,
    ).lstrip()
    expected = confirmer.confirm(script)
    if not (expected and expected.endswith("accepted\n")):
        return None
    arguments = ", ".join([*positional, *(f"{name}=..." for name in keywords)])
    return Witness(
        call=f"{symbol.name}({arguments})",
        was="accepted",
        now="raises TypeError",
        script=script,
        expected=expected,
        origin="a call that the base's signature allows",
    )

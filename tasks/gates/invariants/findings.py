"""The invariants gate's findings, and their witnesses."""

from concurrent.futures import ThreadPoolExecutor

from patchgate.containers.guest.oracles.laws import IDEMPOTENT, ONE_WAY, ROUND_TRIP
from patchgate.core.models.evidence import Finding, Witness, finding_id
from patchgate.tasks.analysis.inputs.recipes import Node, parse_recipe
from patchgate.tasks.analysis.inputs.source import Writer
from patchgate.tasks.analysis.slice import get_slice
from patchgate.tasks.analysis.witness.frameworks import write_set_up
from patchgate.tasks.analysis.witness.scripts import Confirmer
from patchgate.tasks.analysis.witness.values import show, show_both
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.invariants.entries import Invariant, LawResult

GATE = "invariants"
KINDS = {ROUND_TRIP: "round-trip-broken", IDEMPOTENT: "not-idempotent", ONE_WAY: "one-way-raises"}
FIELDS = {ROUND_TRIP: ["forward", "backward"], IDEMPOTENT: ["fn"], ONE_WAY: ["fn"]}
LISTS = {ROUND_TRIP: "ROUND_TRIPS", IDEMPOTENT: "IDEMPOTENT", ONE_WAY: "ONE_WAY"}
FROM_REGISTRY = """\
# Run it from the project's root.
import runpy, sys

sys.path.append({folder!r})
entry = list(runpy.run_path({path!r})["REGISTRY_{listed}"])[{position}]
fields = {fields!r}
if not isinstance(entry, (tuple, list)):
    entry = [(entry if isinstance(entry, dict) else vars(entry))[field] for field in fields]
{names} = entry
"""
SHOW = """\
try:
    x = {value}
{lines}
except Exception as error:
    print("raises", type(error).__name__)
"""


def report_entry(
    context: GateContext, entry: Invariant, kind: str, message: str, blocking: bool = True
) -> Finding:
    """Make a finding about the registry's entry itself."""
    return Finding(
        id=finding_id(GATE, kind, entry.key),
        kind=kind,
        message=f"{entry.where}: {message}",
        blocking=blocking,
        path=context.settings.files.invariants,
        symbol=entry.name,
    )


def report_broken_law(
    context: GateContext,
    entry: Invariant,
    was: LawResult,
    now: LawResult,
    value: Node | int,
    origin: str,
) -> Finding:
    """`value` is the input's recipe, or else its place among the entry's samples."""
    patch_slice = get_slice(context)
    changed = {change.symbol.key: change for change in patch_slice.changes}
    culprit = next((changed[k] for k in (*entry.own, *sorted(entry.entered)) if k in changed), None)
    kind = "input-modified" if now.fault == "modified" else KINDS[entry.kind]
    witness = _make_witness(context, entry, was, now, value, origin)
    return Finding(
        id=finding_id(GATE, kind, entry.key),
        kind=kind if entry.where else f"discovered-{kind}",
        message=f"{entry.name}: {witness.call} should be {witness.was}, and is {witness.now}",
        path=culprit.symbol.path if culprit else None,
        line=culprit.line if culprit else None,
        symbol=culprit.symbol.name if culprit else entry.name,
        witness=witness,
    )


def _make_witness(
    context: GateContext,
    entry: Invariant,
    was: LawResult,
    now: LawResult,
    value: Node | int,
    origin: str,
) -> Witness:
    packages = get_slice(context).base.packages
    writer = Writer((), packages)
    stands_alone = isinstance(value, Node) and all(r and r[0] == "name" for r in entry.callables)
    names = FIELDS[entry.kind]
    if stands_alone:
        names = [writer.value(parse_recipe(recipe)) for recipe in entry.callables]
    given = writer.value(value) if isinstance(value, Node) else f"list(samples)[{value}]"
    call = f"{names[0]}({{}})" if entry.kind == ONE_WAY else f"{names[-1]}({names[0]}({{}}))"
    if now.fault == "modified":
        lines, shown_call = (
            [call.format("x"), "print(repr(x))"],
            f"x = {given}; {call.format('x')}; x",
        )
    else:
        readable = given if isinstance(value, Node) else show(was.given)
        lines, shown_call = [f"print(repr({call.format('x')}))"], call.format(readable)
    start = "" if stands_alone else _write_registry_lookup(context, entry)
    body = SHOW.format(value=given, lines="\n".join(f"    {line}" for line in lines))
    head = [write_set_up(context), start, *writer.list_imports()]
    script = "\n".join(filter(None, head)) + "\n\n" + body
    expected = None
    if stands_alone:
        with ThreadPoolExecutor(1) as threads:
            expected = Confirmer(context, threads).confirm(script)
    wanted = now.was if entry.kind == IDEMPOTENT and now.fault == "differs" else was.was
    old, new = show_both("an answer" if entry.kind == ONE_WAY else wanted, now.now)
    return Witness(
        call=shown_call, was=old, now=new, script=script, expected=expected or "", origin=origin
    )


def _write_registry_lookup(context: GateContext, entry: Invariant) -> str:
    path, fields = context.settings.files.invariants, ["name", *FIELDS[entry.kind], "samples"]
    return FROM_REGISTRY.format(
        folder=path.rpartition("/")[0] or ".",
        path=path,
        listed=LISTS[entry.kind],
        position=int(entry.where.split()[2]) - 1,
        fields=fields,
        names=", ".join(fields),
    )

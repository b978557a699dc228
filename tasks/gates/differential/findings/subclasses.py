"""Reports what a patch breaks for a user's own subclass, which no test of the project stands for.

The source suggests where to look. A script then plays the subclass on both sides.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from patchgate.core.models.evidence import Finding, Witness, finding_id
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.extension_points import ExtensionPoints, list_own_members
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.witness.scripts import Confirmer
from patchgate.tasks.gates.differential.findings.ledger import GATE, make_unexplained
from patchgate.tasks.gates.differential.scripts import subclassing
from patchgate.tasks.gates.differential.searching.session import Session

KIND = "subclass"
MAX_SUSPECTS = 12
MAX_TESTS_PER_SUSPECT = 3
ASKS_FOR_ITS_CLASS = {"cls", "type", "self.__class__"}


class Suspect(NamedTuple):
    change: Change
    member: Symbol
    call: str
    now: str
    scripts: list[str]
    """Each prints `subclassing.WORKS` for a side on which the subclass works."""


def find_broken_subclasses(session: Session, confirmer: Confirmer) -> Iterator[Finding]:
    """Yield at most one finding for a name, since subclasses repeat their parent's change."""
    search, reported = SuspectSearch(session), set[str]()
    suspects = (one for one in search.list_suspects() if one.member.member not in reported)
    for suspect in islice(suspects, MAX_SUSPECTS):
        for script in suspect.scripts:
            expected = confirmer.confirm(script, guarded=False)
            if expected and expected.splitlines()[-1] == subclassing.WORKS:
                reported.add(suspect.member.member)
                yield _make_finding(suspect, script, expected)
                break


class SuspectSearch:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._base, self._candidate = session.slice.base, session.slice.candidate
        side = session.context.base
        self._points = ExtensionPoints(self._base, side.tree, side.layout)

    def list_suspects(self) -> Iterator[Suspect]:
        for change in self._session.slice.changes:
            old, new = change.old, change.new
            if new and new.kind == "function" and new.owner:
                yield from self._find_new_duty(change, new)
                if old and old.kind == "function":
                    yield from self._find_new_argument(change, old, new)
                    yield from self._find_bypassed_hooks(change, old, new)
                    yield from self._find_fixed_class(change, old, new)

    def _find_new_duty(self, change: Change, new: Symbol) -> Iterator[Suspect]:
        was_abstract = change.old and change.old.facts.get("is_abstract")
        owner = self._base.find(new.key.rpartition(".")[0])
        is_new_duty = new.facts.get("is_abstract") and not was_abstract
        if is_new_duty and owner and self._points.is_for_subclassing(owner):
            script = subclassing.write_without_method(self._session.set_up, new)
            call = f"A subclass of {owner.name} with no {new.member}"
            yield Suspect(change, new, call, "raises TypeError", [script])

    def _find_new_argument(self, change: Change, old: Symbol, new: Symbol) -> Iterator[Suspect]:
        if old.parameters != new.parameters and self._points.is_hook(old):
            signature = self._session.catalog[old.key]
            call = f"An override of {old.name}({', '.join(signature.by_name)})"
            scripts = self._write_scripts(old, old, subclassing.write_old_override(signature))
            yield Suspect(change, old, call, "raises TypeError", scripts)

    def _find_bypassed_hooks(self, change: Change, old: Symbol, new: Symbol) -> Iterator[Suspect]:
        kept = list_own_members(new)
        dropped = [name for name in list_own_members(old) if name not in kept]
        hooks = {one.member: one for one in self._points.list_hooks_behind(old, dropped)}
        for name, hook in hooks.items():
            # A member that is gone has a finding of its own.
            if name not in kept and self._candidate.find(hook.key):
                scripts = self._write_scripts(old, hook, subclassing.NOTING_USE)
                call = f"An override of {hook.name}, in {old.name}"
                yield Suspect(change, hook, call, "has no effect", scripts)

    def _find_fixed_class(self, change: Change, old: Symbol, new: Symbol) -> Iterator[Suspect]:
        before, after, owner = {*old.facts["names"]}, {*new.facts["names"]}, self._base.owner(old)
        is_fixed = (before - after) & ASKS_FOR_ITS_CLASS and new.owner in after
        if is_fixed and owner and self._base.public_name(old) and self._base.is_documented(owner):
            scripts = self._write_scripts(old, old, subclassing.NOTING_CLASS_OF_RESULT)
            call = f"{old.name} on a subclass"
            yield Suspect(change, old, call, f"gives a plain {owner.member}", scripts)

    def _write_scripts(self, run: Symbol, member: Symbol, override: str) -> list[str]:
        """Each script replaces the `member`, and runs an old test that reaches `run`."""
        tests = sample_evenly(self._session.list_unedited_tests([run]), MAX_TESTS_PER_SUSPECT)
        versions = [one for one in self._points.list_versions(member) if one.module]
        context = self._session.context
        return [
            subclassing.write_with_override(context, test, versions, override) for test in tests
        ]


def _make_finding(suspect: Suspect, script: str, expected: str) -> Finding:
    witness = Witness(
        call=suspect.call,
        was="fine",
        now=suspect.now,
        script=script,
        expected=expected,
        origin="a subclass that the project's docs allow: run the script from the project's root",
        in_project=True,
    )
    id = finding_id(GATE, KIND, suspect.member.key, suspect.now)
    return make_unexplained(id, KIND, witness, suspect.change, suspect.member.name)

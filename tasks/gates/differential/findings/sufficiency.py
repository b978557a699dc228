"""Decides whether the compared calls are evidence enough for each change."""

import base64
import re
import sys

from patchgate.containers.protocol.source import FindUnrunnableLines
from patchgate.core.models.evidence import Gap
from patchgate.tasks.analysis.slice import Impact, Slice
from patchgate.tasks.analysis.testrun import TestRun, get_base_suite
from patchgate.tasks.context.gate_context import GateContext, Side
from patchgate.tasks.gates.differential.replaying.paths import symbols_on
from patchgate.tasks.gates.differential.searching.session import Session

ADD_A_TEST = 'Add a test on the base that calls it, or set differential.unreached = "note".'
MAKE_IT_STEADY = (
    'Add a test on the base in which its result is steady, or set differential.unreached = "note".'
)
ADD_WHAT_IT_NEEDS = (
    "Add what it needs with --with, environment.requirements or environment.variables."
)
ABOUT_THE_PROJECT = re.compile(r"pyproject\.toml|setup\.cfg|tox\.ini|MANIFEST\.in|[^/]+\.(md|rst)")
"""Code that names such a file is mostly a release script, or reads the file of another project."""
MISSING_PACKAGE = re.compile(r"No module named '(\w+)")


def find_gap(impact: Impact, session: Session) -> Gap | None:
    """Return why a change without a finding cannot pass, or None if it can."""
    symbol, tally = impact.change.symbol, session.tally
    name = f"{symbol.name} ({symbol.path}:{impact.change.line})"
    if not needs_evidence(impact) or session.is_version_bump(impact):
        return None
    if session.slice.is_left_by_its_callers(impact) or _drops_a_backport(impact, session.slice):
        return None
    if not tally.reached[impact]:
        if symbol.module is None and symbol.kind != "file":
            remedy = "Name the folder that it is imported from in environment.import-roots."
            return Gap(cause=f"{name} is in a file that cannot be imported.", remedy=remedy)
        if failure := session.comparison.base.worker.import_errors.get(symbol.module or ""):
            cause = f"{symbol.module} cannot be imported on the base: {failure}"
            return Gap(cause=cause, remedy=ADD_WHAT_IT_NEEDS)
        if test := tally.differing_in.get(impact):
            cause = f"A call to {name} differs in {test}, and has no confirmed witness."
            return Gap(cause=cause, remedy="Run that test on both sides and compare by hand.")
        if impact in tally.noisy:
            cause = f"What {name} gives varies from run to run on the base, so it was not compared."
            return Gap(cause=cause, remedy=MAKE_IT_STEADY)
        return _explain_unreached(name, get_base_suite(session.context))
    if impact not in tally.reached_publicly and any(
        kind.note == "private" and symbol.key in symbols_on(kind.branches)
        for kind in tally.examples
    ):
        cause = f"{name} behaves differently, and no public call reached it to show the effect."
        return Gap(cause=cause, remedy=ADD_A_TEST)
    return None


def _drops_a_backport(impact: Impact, patch_slice: Slice) -> bool:
    """Tell whether an import now takes the same name from its home in the standard library."""
    old, new = impact.change.old, impact.change.new
    if not (old and new and old.kind == new.kind == "import"):
        return False
    (old_level, was, old_name), (new_level, now, new_name) = (
        project.modules[symbol.path].facts["imports"][symbol.name]
        for project, symbol in ((patch_slice.base, old), (patch_slice.candidate, new))
    )
    before, after = ((module or "").partition(".")[0] for module in (was, now))
    is_old_home = was == now or before == "typing" or before not in sys.stdlib_module_names
    is_own = old_level or new_level or before in patch_slice.base.packages
    is_same = bool(old_name) and old_name == new_name
    return is_same and is_old_home and not is_own and after in sys.stdlib_module_names


def could_not_run_before(impact: Impact, session: Session) -> bool:
    """Tell whether the patch repairs the import of the module, which so has no old behaviour.

    A module that only lacks a package here may well have worked for its users.
    """
    module, sides = impact.change.symbol.module or "", session.comparison
    failure = sides.base.worker.import_errors.get(module)
    if not failure or module in sides.candidate.worker.import_errors:
        return False
    missing = MISSING_PACKAGE.search(failure)
    return not missing or missing[1] in session.slice.base.packages


def cannot_run_here(impact: Impact, context: GateContext) -> bool:
    """Tell whether only a function's branch for another platform or Python has changed."""
    change = impact.change
    if not (change.old and change.new and change.symbol.kind == "function"):
        return False
    suite, old = get_base_suite(context), change.old
    ran = [line for line in range(1, old.end + 1) if suite.ran_at_import(old.path, line, line)]
    never_ran = {statement.line for statement in old.statements}.difference(ran)
    if never_ran and never_ran.issubset(_list_unrunnable(context.base, old.path, ran)):
        return True  # It is never defined here, as a stand-in for an installed module is not.
    for side, symbol, statements in (
        (context.base, change.old, change.removed),
        (context.candidate, change.new, change.added),
    ):
        unrunnable = _list_unrunnable(side, symbol.path, [])
        if any(statement.line not in unrunnable for statement in statements):
            return False
    return bool(change.removed or change.added)


def _list_unrunnable(side: Side, path: str, lines_run: list[int]) -> list[int]:
    source = base64.b64encode(side.tree[path].data).decode()
    return side.call(FindUnrunnableLines(source=source, lines_run=lines_run))


def _explain_unreached(name: str, suite: TestRun) -> Gap:
    """The test that reaches it may be there already, and unable to run."""
    cause = f"No compared call reached the change to {name}."
    if not suite.outcomes and suite.runner != "command":
        return Gap(cause=cause, remedy=f"If there are tests, set suite.command. {ADD_A_TEST}")
    for test, message in suite.messages.items():
        if "No module named" in message:
            cause += f" On the base, {test} fails: {message}"
            return Gap(cause=cause, remedy=f"{ADD_WHAT_IT_NEEDS} {ADD_A_TEST}")
    return Gap(cause=cause, remedy=ADD_A_TEST)


def needs_evidence(impact: Impact) -> bool:
    """New code has no old behaviour, and an empty function or unused data has no effect."""
    change = impact.change
    if change.symbol.name.startswith("<"):
        return True
    if change.old is None or ABOUT_THE_PROJECT.fullmatch(change.symbol.path):
        return False
    if change.new and change.old.has_no_body and change.new.has_no_body:
        return False
    if change.new is None and change.old.has_no_body and change.old.facts.get("is_abstract"):
        return False  # Every object has a method of its own in this one's place.
    if change.old.kind == "function":
        return bool(change.new or impact.users)
    return not all(reader.has_no_body for reader in impact.readers)

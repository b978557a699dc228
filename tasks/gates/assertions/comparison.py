"""Gathers the gate's evidence. It needs only the two trees and a parser."""

from collections.abc import Iterator

from patchgate.core.models.evidence import Evidence, Finding, Gap
from patchgate.core.project.pytest_config import CONFIG_FILES
from patchgate.tasks.analysis.successions import Succession
from patchgate.tasks.analysis.testcode.changes import ChangedTests
from patchgate.tasks.gates.assertions.absences import Absences
from patchgate.tasks.gates.assertions.case_files import check_case_files
from patchgate.tasks.gates.assertions.configuration import check_configuration
from patchgate.tasks.gates.assertions.doctests import Doctests, check_doctests
from patchgate.tasks.gates.assertions.hooks import check_hooks, find_loaded_plugins
from patchgate.tasks.gates.assertions.judging.losses import report_losses
from patchgate.tasks.gates.assertions.judging.matching import Fate, match_tests
from patchgate.tasks.gates.assertions.judging.source_changes import SourceChanges
from patchgate.tasks.gates.assertions.snapshots import check_snapshots
from patchgate.tasks.gates.assertions.strategies import check_profiles, check_strategies

_FLATTEN = "Move the nested expression into smaller parts, or review this test by hand."


def compare_tests(changes: ChangedTests) -> Evidence:
    """Return a finding for each way in which the candidate's tests ask less than the base's."""
    source = SourceChanges(changes.base, changes.candidate, changes.changed_paths)
    absences = Absences(changes)
    findings: list[Finding] = []
    rows: list[Succession] = []
    for fate in match_tests(list(changes.old.values()), list(changes.new.values()), source):
        findings += report_losses(fate, absences.explain(fate))
        findings += check_strategies(fate.test, fate.successors)
        rows.append(_make_row(fate, changes))
    findings += _check_around_tests(changes)
    return Evidence(
        summary=_summarize(changes, findings),
        findings=list({finding.id: finding for finding in findings}.values()),
        rows=[row.model_dump() for row in rows],
        gaps=[
            Gap(cause=f"{name} is nested too deeply to compare.", remedy=_FLATTEN)
            for name in changes.too_deep
        ],
        not_judged=[
            f"{path} does not parse, so its tests were not compared." for path in changes.unparsed
        ],
    )


def _make_row(fate: Fate, changes: ChangedTests) -> Succession:
    if fate.test.id in changes.new:
        change = "edited"
    elif fate.successors:
        change = "moved"
    else:
        change = "deleted"
    successors = [test.id for test in fate.successors]
    return Succession(test_id=fate.test.id, successors=successors, change=change)


def _check_around_tests(changes: ChangedTests) -> Iterator[Finding]:
    """Check what can weaken a suite without touching a test function."""
    base, candidate, changed = changes.base, changes.candidate, changes.changed_paths
    old_options, new_options = changes.base_selection.options, changes.candidate_selection.options
    edited_test_files = sorted(set(changes.compared_paths).intersection(changed))

    if config_files := [path for path in changed if path in CONFIG_FILES]:
        yield from check_configuration(old_options, new_options, config_files[0])
    plugins = find_loaded_plugins(candidate, new_options, changed)
    yield from check_hooks(base, candidate, [*edited_test_files, *plugins])
    yield from check_snapshots(base.tree, candidate.tree, base.layout, changed)
    yield from check_case_files(base.tree, candidate.tree, base.layout, changed)
    yield from check_profiles(base, candidate, edited_test_files)
    # Changed options can turn off the doctests of files that the patch leaves alone.
    documents = (
        changed if old_options.flags == new_options.flags else sorted({*base.tree, *changed})
    )
    yield from check_doctests(
        Doctests(base, old_options), Doctests(candidate, new_options), documents
    )


def _summarize(changes: ChangedTests, findings: list[Finding]) -> str:
    if findings:
        count = len({finding.test_id for finding in findings})
        return f"{count} {'test asks' if count == 1 else 'tests ask'} less"
    changed, added = len(changes.old), len(changes.new.keys() - changes.old.keys())
    if not changed and not added:
        return "no test changed"
    return f"{changed} changed and {added} new tests ask no less"

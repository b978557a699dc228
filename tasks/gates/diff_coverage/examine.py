"""Gives each changed hunk its verdict, before any allowance or quarantine."""

import base64
from collections import Counter

from patchgate.containers.protocol.testing import ChangedFile, HunksAnswer, MeasureHunks
from patchgate.core.digest import digest_of
from patchgate.core.models.evidence import Evidence, Gap, skipped
from patchgate.tasks.analysis.testrun import TestRun, candidate_suite
from patchgate.tasks.analysis.testrun.command import is_foreign
from patchgate.tasks.analysis.testrun.failing import passing_suite
from patchgate.tasks.analysis.testrun.proof import misloaded_gaps
from patchgate.tasks.analysis.testrun.result import FAILING
from patchgate.tasks.analysis.testrun.shared import changed_code, changed_sources
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.diff_coverage.failing_tests import why_it_fails, with_failing_tests_named
from patchgate.tasks.gates.diff_coverage.hunk import Hunk
from patchgate.tasks.gates.diff_coverage.origins import origins
from patchgate.tasks.gates.diff_coverage.reported import reported_hunks
from patchgate.tasks.gates.diff_coverage.verdicts import Row, finding_for, summary

CONFIG_FILES = (".coveragerc", ".coveragerc.toml", "setup.cfg", "tox.ini", "pyproject.toml")
# More test functions than can be in quarantine at once.
MAX_TESTS_LISTED = 50


def examine(context: GateContext) -> Evidence:
    if is_foreign(context.settings.suite.command):
        return _from_a_report(context)
    paths = changed_sources(context)
    others = [
        f"{path}: only Python is measured under pytest and unittest"
        for path in changed_code(context)
        if path not in paths
    ]
    if not paths:
        return skipped("no Python source changed").model_copy(update={"not_judged": others})
    run = candidate_suite(context)
    answer = _judge(context, paths, run.passing_arcs)
    if run.passing_arcs != run.arcs and not run.ending:
        with_failing_tests = _judge(context, paths, run.arcs)
        if with_failing_tests != answer:
            again = passing_suite(context).passing_arcs
            arcs = {path: run.passing_arcs.get(path, []) + again.get(path, []) for path in paths}
            answer = _judge(context, paths, arcs)
    else:
        with_failing_tests = answer
    hunks = [Hunk.model_validate(hunk) for hunk in answer["hunks"]]
    omitted = [f"{path}: the base's coverage settings omit it" for path in answer["omitted"]]
    gaps = [
        Gap(cause=f"{path} cannot be analysed: {why}", remedy="Check that the file compiles.")
        for path, why in answer["unreadable"].items()
    ]
    evidence = _evidence(context, run, hunks, gaps, omitted + others)
    at_best = [Hunk.model_validate(hunk) for hunk in with_failing_tests["hunks"]]
    return with_failing_tests_named(context, run, evidence, at_best)


def _from_a_report(context: GateContext) -> Evidence:
    paths, report = changed_code(context), context.settings.diff_coverage.report
    if not paths:
        return skipped("no source changed")
    remedy = "Have suite.command write LCOV or Cobertura, and name it in diff-coverage.report."
    if not report:
        return Evidence(gaps=[Gap(cause="No coverage report is named.", remedy=remedy)])
    run = candidate_suite(context)
    if run.reported is None:
        unread = Gap(cause=f"{report} cannot be read: {run.report_trouble}.", remedy=remedy)
        return Evidence(gaps=_doubts(context, run) or [unread])
    hunks, unjudged = reported_hunks(context, paths, run)
    if hunks and (failing := run.tests_that(FAILING)):
        why = why_it_fails(run, failing[0])
        cause = f"{report} also counts the lines that failing tests run, and {why}."
        return Evidence(gaps=[Gap(cause=cause, remedy="Make suite.command pass.")])
    return _evidence(context, run, hunks, [], unjudged)


def _evidence(
    context: GateContext, run: TestRun, hunks: list[Hunk], gaps: list[Gap], unjudged: list[str]
) -> Evidence:
    if not hunks and not gaps:
        return Evidence(
            summary="no executable statement changed", skipped=True, not_judged=unjudged
        )
    if doubts := _doubts(context, run):
        return Evidence(gaps=doubts + gaps)
    rows = _rows(hunks, run)
    return Evidence(
        summary=summary(rows),
        findings=[finding_for(row) for row in rows if row.verdict != "EXECUTED"],
        gaps=gaps,
        not_judged=unjudged,
        rows=[row.model_dump() for row in rows],
    )


def _judge(
    context: GateContext, paths: list[str], arcs: dict[str, list[tuple[int, int]]]
) -> HunksAnswer:
    base, changes = context.base.tree, context.patch.changes
    deleted = [p for p, file in changes.items() if not file and context.base.layout.is_source(p)]
    came_from = origins(base, {path: changes[path] for path in paths}, deleted)
    new = context.candidate.tree
    files = {
        path: _pair(base[old].data if old else b"", new[path].data, arcs.get(path, []))
        for path, old in came_from.items()
    }
    # Code that moved out of a deleted file takes its pragmas along.
    files |= {p: _pair(base[p].data, b"", []) for p in set(deleted) - set(came_from.values())}
    settings = {name: base.text(name) for name in CONFIG_FILES if name in base}
    return context.candidate.read(MeasureHunks(files=files, config_files=settings))


def _pair(old: bytes, new: bytes, arcs: list[tuple[int, int]]) -> ChangedFile:
    return {
        "old": base64.b64encode(old).decode(),
        "new": base64.b64encode(new).decode(),
        "arcs": arcs,
    }


def _doubts(context: GateContext, run: TestRun) -> list[Gap]:
    if run.ending:
        cause = f"The test run {run.ending}, so its coverage is incomplete."
        return [Gap(cause=cause, remedy="Make the suite run to its end.")]
    if not run.outcomes:
        return [Gap(cause="No test was found.", remedy="Add tests, or set suite.command.")]
    return misloaded_gaps(run, context.patch.changes, "candidate")


def _rows(hunks: list[Hunk], run: TestRun) -> list[Row]:
    rows = []
    seen: Counter[str] = Counter()
    for hunk in sorted(hunks, key=lambda hunk: (hunk.path, hunk.first_line)):
        content = digest_of(hunk.path, hunk.symbol, hunk.text)
        seen[content] += 1
        missing = hunk.missing
        rows.append(
            Row(
                path=hunk.path,
                symbol=hunk.symbol,
                first_line=hunk.first_line,
                last_line=hunk.last_line,
                hunk=digest_of(content, seen[content])[:16],
                verdict="SILENT" if not hunk.reached else "PARTIAL" if missing else "EXECUTED",
                missing=missing,
                tests=_few(run.tests_covering(hunk.path, hunk.body_line, hunk.last_line)),
            )
        )
    return rows


def _few(tests: list[str]) -> list[str]:
    if len(tests) > MAX_TESTS_LISTED:
        tests = list(dict.fromkeys(test.partition("[")[0] for test in tests))
    return tests[:MAX_TESTS_LISTED]

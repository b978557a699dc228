"""Findings and reports in one line each. The text is raw, so escape it for where it is shown."""

from collections import Counter

from patchgate.core.models.evidence import UNTOUCHED, VANISHED, Finding, Gap
from patchgate.core.models.report import BatchReport, Report
from patchgate.core.text import count_common_start, format_count

VALUE_WIDTH = 100
MAX_TESTS_NAMED = 3
ACCEPTED, NOTE = "Accepted", "Note"
STRONGEST_EVIDENCE = ("differential", "suite")
"""A passing patch is summed up by the first of these gates that it passed."""


def format_location(finding: Finding) -> str:
    """Return `path:line`, or as much of that as the finding has."""
    if finding.line:
        return f"{finding.path}:{finding.line}"
    return finding.path or ""


def format_headline(finding: Finding, value_width: int = VALUE_WIDTH) -> str:
    """Return the finding's location, followed by its witness or else by its message."""
    text = finding.message
    if witness := finding.witness:
        values = _skip_to_difference(witness.was, witness.now, value_width)
        call, was, now = _shorten_together([witness.call, *values], value_width)
        text = f"{call}: was {was}, now {now}"
    return f"{format_location(finding)}  {text}".strip()


def format_message(finding: Finding) -> str:
    return f"{format_location(finding)}  {finding.message}".strip()


def describe_provenance(finding: Finding) -> list[str]:
    """Say where the witness came from, whether a test declares it, and what else shows it."""
    lines = []
    if finding.witness and finding.witness.origin:
        lines.append(finding.witness.origin)
    if finding.intent == "declared":
        lines.append(name_declaring_tests(finding))
    elif finding.intent == "unexplained":
        lines.append(f"unexplained: {finding.unlike_declared or 'no new test pins this change'}")
    symbols = (seen.symbol for seen in finding.also_seen if seen.symbol != finding.symbol)
    if others := [*dict.fromkeys(symbols)]:
        lines.append(f"also seen through {', '.join(others)}")
    return lines


def name_declaring_tests(finding: Finding) -> str:
    """Name the test functions, since a table of rows may hold dozens of cases."""
    tests = finding.declared_by
    if len(tests) > MAX_TESTS_NAMED:
        tests = list(dict.fromkeys(test.partition("[")[0] for test in tests))
    more = f" and {len(tests) - MAX_TESTS_NAMED} more" if len(tests) > MAX_TESTS_NAMED else ""
    # Tests of the same file or class need only their own names.
    holder = tests[0].partition("[")[0].rpartition("::")[0] + "::" if tests else ""
    named = [*tests[:1], *(test.removeprefix(holder) for test in tests[1:MAX_TESTS_NAMED])]
    return f"declared by {', '.join(named)}{more}"


def list_sightings(finding: Finding) -> list[str]:
    return [f"{seen.call}: was {seen.was}, now {seen.now}" for seen in finding.also_seen]


def list_intended_changes(report: Report) -> list[Finding]:
    """Return the changes in behaviour that pass because the patch's own tests declare them."""
    return [finding for finding in report.findings if finding.passes_as_declared]


def explain_acceptance(finding: Finding) -> str:
    """Return why the finding no longer blocks, for a view that has already said "Accepted"."""
    return (finding.lifted or "").removeprefix("accepted: ")


def find_gate_name(report: Report, finding: Finding) -> str:
    return next(gate.name for gate in report.gates if finding in gate.findings)


def find_related_blockers(report: Report, finding: Finding) -> list[Finding]:
    """Return the other blocking findings that the same decision would clear."""
    if not finding.related:
        return []
    return [other for other in report.blockers if other.id in finding.related]


def describe_related_blockers(report: Report, finding: Finding) -> list[str]:
    return [format_message(other) for other in find_related_blockers(report, finding)]


def list_leading_findings(report: Report) -> list[Finding]:
    """Return the blocking findings that a view should list, with the unexplained ones first.

    A finding is left out if it is related to a blocking finding of a later gate. For example, a
    rewritten test is shown under the change in behaviour that it expects, and not by itself.
    """
    leaders: list[Finding] = []
    blocking_later: set[str] = set()
    for gate in reversed(report.gates):
        blockers = [finding for finding in gate.findings if finding.blocking]
        leaders[:0] = [one for one in blockers if blocking_later.isdisjoint(one.related)]
        blocking_later.update(one.id for one in blockers)
    # That a deleted test no longer runs adds nothing to the finding that it was deleted.
    leaders = [
        one for one in leaders if one.kind != VANISHED or blocking_later.isdisjoint(one.related)
    ]
    return sorted(leaders, key=lambda finding: finding.intent != "unexplained")


def explain_verdict(report: Report) -> str:
    if report.verdict == "block":
        return format_count(len(list_leading_findings(report)), "finding")
    if report.verdict == "inconclusive":
        return "nothing blocks, but not everything could be judged"
    if intended := list_intended_changes(report):
        return f"nothing blocks, with {format_count(len(intended), 'intended change')}"
    return "nothing blocks"


def collect_notes(report: Report) -> dict[str, list[str]]:
    """Return what is worth knowing but blocks nothing, under the label that a view should use."""
    others = [finding for finding in report.findings if not finding.blocking]
    labelled = {
        "Repaired": report.patch.repairs,
        ACCEPTED: [
            f"{format_headline(one)} ({explain_acceptance(one)})"
            for one in others
            if one.lifted and not one.passes_as_declared
        ],
        NOTE: [format_message(one) for one in others if not one.lifted],
        "Strength": [
            f"the {gate.name} gate's inputs would have shown {gate.strength.shown} of "
            f"{format_count(gate.strength.seeded, 'fault')} seeded into the changed lines"
            for gate in report.gates
            if gate.strength
        ],
        "Environment": report.environment.departures if report.environment else [],
        "Not judged": [what for gate in report.gates for what in gate.not_judged],
    }
    return {label: list(dict.fromkeys(texts)) for label, texts in labelled.items() if texts}


def collect_gaps(report: Report) -> list[Gap]:
    """Return each reason once for which the run, or one of its gates, could not judge."""
    of_gates = [gap for gate in report.gates for gap in gate.gaps]
    return list(dict.fromkeys([*report.gaps, *of_gates]))


def summarize_report(report: Report) -> str:
    """Return the one line that best explains the verdict."""
    if leaders := list_leading_findings(report):
        more = f" (and {len(leaders) - 1} more)" if len(leaders) > 1 else ""
        return format_headline(leaders[0]).partition("\n")[0] + more
    if gaps := collect_gaps(report):
        return gaps[0].cause.partition("\n")[0]
    for gate in map(report.gate, STRONGEST_EVIDENCE):
        if gate.status == "pass" or gate.reason == UNTOUCHED:
            return gate.reason
    return ""


def _find_deciding_gate(report: Report) -> str:
    """Return the gate behind the report's headline. For a pass there is none."""
    if leaders := list_leading_findings(report):
        return find_gate_name(report, leaders[0])
    return next((gate.name for gate in report.gates if gate.gaps), "")


def build_verdict_rows(batch: BatchReport) -> list[dict[str, str]]:
    """Return a table with a row for each candidate, in the order of their names."""
    judged = [
        {
            "patch": report.patch.name,
            "verdict": report.verdict,
            "run": report.run[:8],
            "gate": _find_deciding_gate(report),
            "evidence": summarize_report(report),
        }
        for report in batch.reports
    ]
    refused = [
        {
            "patch": refusal.name,
            "verdict": "refused",
            "run": (refusal.run or "")[:8],
            "gate": "",
            "evidence": refusal.cause.partition("\n")[0],
        }
        for refusal in batch.refused
    ]
    return sorted(judged + refused, key=lambda row: list(row.values()))


def build_ranking_rows(batch: BatchReport) -> list[dict[str, str]]:
    """Return a table that ranks the candidates of each task that has more than one."""
    return [
        {
            "task": task.task,
            "rank": str(rank),
            "candidate": placing.candidate,
            "verdict": placing.verdict,
            "lines": str(placing.changed_lines),
            "behaviour": f"group {placing.group}" if placing.group else "not compared",
        }
        for task in batch.tasks
        if len(task.ranking) > 1
        for rank, placing in enumerate(task.ranking, 1)
    ]


def summarize_batch(batch: BatchReport) -> str:
    """Return a line such as "3 candidates: 1 block, 2 pass"."""
    verdicts: Counter[str] = Counter(report.verdict for report in batch.reports)
    verdicts.update("refused" for _ in batch.refused)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))
    return f"{format_count(verdicts.total(), 'candidate')}: {counts or 'every branch is merged'}"


def collect_batch_gaps(batch: BatchReport) -> list[Gap]:
    refusals = [Gap(cause=refusal.cause, remedy=refusal.remedy) for refusal in batch.refused]
    of_reports = [gap for report in batch.reports for gap in collect_gaps(report)]
    return list(dict.fromkeys([*refusals, *of_reports]))


def _skip_to_difference(was: str, now: str, width: int) -> tuple[str, str]:
    """Long values lose their middle, so the place where they part has to be near the start."""
    start = count_common_start(was, now) - width // 4
    if max(len(was), len(now)) <= width or start <= width // 4:
        return was, now
    return f"...{was[start:]}", f"...{now[start:]}"


def _shorten_together(values: list[str], mean_width: int) -> list[str]:
    """The room that a short value leaves goes to the longer ones."""
    room, shortened = mean_width * len(values), {}
    for done, value in enumerate(sorted(values, key=len)):
        shortened[value] = shorten(value, room // (len(values) - done))
        room -= len(shortened[value])
    return [shortened[value] for value in values]


def shorten(value: str, width: int) -> str:
    """Put a value on one line, and cut out its middle if it is longer than `width`."""
    value = "; ".join(value.split("\n"))
    if len(value) <= width:
        return value
    dots, tail = " ... ", width // 4
    return value[: width - tail - len(dots)] + dots + value[-tail:]

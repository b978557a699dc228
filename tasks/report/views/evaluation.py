"""An eval as lines, rows and Markdown. Only the Markdown is escaped."""

from collections import Counter
from typing import get_args

from patchgate.core.models.evaluation import (
    ArmReport,
    Evaluation,
    ScenarioReport,
    ScenarioStatus,
)
from patchgate.core.text import clipped
from patchgate.tasks.report.views.quoting import code, prose, within
from patchgate.tasks.report.views.sections import (
    LINE_WIDTH,
    NAME_WIDTH,
    bullets,
    folded,
    gap_section,
    joined,
    nested,
    table,
)

WORST_FIRST = get_args(ScenarioStatus)
REPLY_WIDTH = 90
# Each part of the Markdown has a budget, so that the whole fits into a pull request's comment.
SCENARIOS_BYTES = 24_000
CHANGES_BYTES = 12_000
SUMMARY_BYTES = 8000


def verdict_words(evaluation: Evaluation) -> str:
    return {"no-change": "no change outside noise"}.get(evaluation.verdict, evaluation.verdict)


def tally(evaluation: Evaluation) -> str:
    counts = Counter(scenario.status for scenario in evaluation.scenarios)
    parts = [f"{counts[status]} {status}" for status in WORST_FIRST if counts[status]]
    if evaluation.trend and evaluation.trend.is_significant:
        parts.insert(0, f"a broad {'gain' if evaluation.trend.difference > 0 else 'decline'}")
    if evaluation.failures and evaluation.failures.is_significant:
        parts.insert(0, "more failed runs")
    return ", ".join(parts) or "nothing was measured"


def worst_first(evaluation: Evaluation) -> list[ScenarioReport]:
    return sorted(evaluation.scenarios, key=lambda scenario: WORST_FIRST.index(scenario.status))


def changed_scenarios(evaluation: Evaluation) -> list[ScenarioReport]:
    return [one for one in worst_first(evaluation) if one.status in ("broken", "unproven", "fixed")]


def scenario_rows(evaluation: Evaluation) -> list[dict[str, str]]:
    has_errors = any(one.errors for one in evaluation.scenarios)
    return [
        {
            "scenario": one.id,
            "status": one.status,
            "baseline": str(one.baseline),
            "candidate": str(one.candidate),
            "p": "-" if one.p is None else f"{one.p:.2g}",
            **({"errors": str(one.errors or "")} if has_errors else {}),
        }
        for one in worst_first(evaluation)
    ]


def change_lines(evaluation: Evaluation) -> list[str]:
    """List the prompts whose answers changed, each with a typical reply from either arm."""
    return [
        f"{one.id}  {_quote(one.prompt)}: was {_quote(one.was)}, now {_quote(one.now)}"
        f"; expected: {one.expect}"
        for one in changed_scenarios(evaluation)
    ]


def summary_lines(evaluation: Evaluation) -> list[str]:
    lines = [
        f"Baseline: {_describe_arm(evaluation.baseline)}",
        f"Candidate: {_describe_arm(evaluation.candidate)}",
    ]
    if trend := evaluation.trend:
        noise = "outside" if trend.is_significant else "within"
        points = f"{trend.difference * 100:+.0f} points"
        lines.append(f"All scenarios, paired: {points}, p = {trend.p:.2g}, {noise} noise")
    if failures := evaluation.failures:
        noise = "a rise outside noise" if failures.is_significant else "no proven rise"
        rates = f"was {failures.baseline}, now {failures.candidate}"
        lines.append(f"Failed runs: {rates}, p = {failures.p:.2g}, {noise}")
        if failures.cause:
            lines.append(f"The candidate's commonest failure: {failures.cause}")
    if cost := evaluation.token_cost:
        lines.append(f"Tokens: {cost.ratio:.2f}x the baseline's ({cost.low:.2f}-{cost.high:.2f})")
    elif evaluation.replies:
        lines.append("Tokens: not reported")
    return lines


def _describe_arm(arm: ArmReport) -> str:
    passed = f"passed {arm.passed}" if arm.passed.total else "not measured"
    errors = f", {arm.errors} with no reply" if arm.errors else ""
    place = ", instructions in the prompt" if arm.placement == "prompt" else ""
    return f"{arm.source} ({arm.model}{place}), {passed}{errors}"


def _quote(text: str | None) -> str:
    return f'"{clipped(text or "", REPLY_WIDTH)}"'


def evaluation_markdown(evaluation: Evaluation) -> str:
    changed = changed_scenarios(evaluation)
    changes = (
        nested(
            f"{code(one.id, NAME_WIDTH)} is {one.status}: {code(one.prompt, LINE_WIDTH)}",
            f"Was {code(one.was or '', NAME_WIDTH)}, now {code(one.now or '', NAME_WIDTH)}",
            f"Expected: {code(one.expect, NAME_WIDTH)}",
        )
        for one in changed
    )
    lines = [*summary_lines(evaluation), *(f"Note: {note}" for note in evaluation.notes)]
    scenarios = table(scenario_rows(evaluation), SCENARIOS_BYTES)
    return joined(
        [
            f"## patchgate eval: {verdict_words(evaluation).upper()}",
            f"{tally(evaluation).capitalize()}.",
            bullets(within(CHANGES_BYTES, changes), len(changed)),
            gap_section(evaluation.gaps),
            "### Arms",
            bullets(within(SUMMARY_BYTES, (prose(line, LINE_WIDTH) for line in lines)), len(lines)),
            scenarios and folded("Scenarios, with 95% Wilson intervals", [scenarios]),
            f"Eval {code(evaluation.evaluation, NAME_WIDTH)}.",
        ]
    )

"""An eval as lines, rows and Markdown. Only the Markdown is escaped."""

from collections import Counter
from typing import get_args

from patchgate.core.models.evaluation import (
    ArmReport,
    Evaluation,
    ScenarioReport,
    ScenarioStatus,
)
from patchgate.core.text import clip
from patchgate.tasks.report.views.quoting import quote_code, quote_prose, take_fitting
from patchgate.tasks.report.views.sections import (
    LINE_WIDTH,
    NAME_WIDTH,
    join_parts,
    render_bullets,
    render_folded,
    render_gaps,
    render_nested,
    render_table,
)

WORST_FIRST = get_args(ScenarioStatus)
REPLY_WIDTH = 90
# Each part of the Markdown has a budget, so that the whole fits into a pull request's comment.
SCENARIOS_BYTES = 24_000
CHANGES_BYTES = 12_000
SUMMARY_BYTES = 8000


def describe_verdict(evaluation: Evaluation) -> str:
    return {"no-change": "no change outside noise"}.get(evaluation.verdict, evaluation.verdict)


def summarize_scenarios(evaluation: Evaluation) -> str:
    counts = Counter(scenario.status for scenario in evaluation.scenarios)
    parts = [f"{counts[status]} {status}" for status in WORST_FIRST if counts[status]]
    if evaluation.trend and evaluation.trend.is_significant:
        parts.insert(0, f"a broad {'gain' if evaluation.trend.difference > 0 else 'decline'}")
    if evaluation.failures and evaluation.failures.is_significant:
        parts.insert(0, "more failed runs")
    return ", ".join(parts) or "nothing was measured"


def sort_worst_first(evaluation: Evaluation) -> list[ScenarioReport]:
    return sorted(evaluation.scenarios, key=lambda scenario: WORST_FIRST.index(scenario.status))


def list_changed_scenarios(evaluation: Evaluation) -> list[ScenarioReport]:
    return [
        one for one in sort_worst_first(evaluation) if one.status in ("broken", "unproven", "fixed")
    ]


def build_scenario_rows(evaluation: Evaluation) -> list[dict[str, str]]:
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
        for one in sort_worst_first(evaluation)
    ]


def describe_changes(evaluation: Evaluation) -> list[str]:
    """List the prompts whose answers changed, each with a typical reply from either arm."""
    return [
        f"{one.id}  {_quote(one.prompt)}: was {_quote(one.was)}, now {_quote(one.now)}"
        f"; expected: {one.expect}"
        for one in list_changed_scenarios(evaluation)
    ]


def describe_arms(evaluation: Evaluation) -> list[str]:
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
    return f'"{clip(text or "", REPLY_WIDTH)}"'


def render_evaluation_markdown(evaluation: Evaluation) -> str:
    changed = list_changed_scenarios(evaluation)
    changes = map(_render_change, changed)
    lines = [*describe_arms(evaluation), *(f"Note: {note}" for note in evaluation.notes)]
    scenarios = render_table(build_scenario_rows(evaluation), SCENARIOS_BYTES)
    return join_parts(
        [
            f"## patchgate eval: {describe_verdict(evaluation).upper()}",
            f"{summarize_scenarios(evaluation).capitalize()}.",
            render_bullets(take_fitting(CHANGES_BYTES, changes), len(changed)),
            render_gaps(evaluation.gaps),
            "### Arms",
            render_bullets(
                take_fitting(SUMMARY_BYTES, (quote_prose(line, LINE_WIDTH) for line in lines)),
                len(lines),
            ),
            scenarios and render_folded("Scenarios, with 95% Wilson intervals", [scenarios]),
            f"Eval {quote_code(evaluation.evaluation, NAME_WIDTH)}.",
        ]
    )


def _render_change(scenario: ScenarioReport) -> str:
    name, prompt = quote_code(scenario.id, NAME_WIDTH), quote_code(scenario.prompt, LINE_WIDTH)
    was, now = (quote_code(reply or "", NAME_WIDTH) for reply in (scenario.was, scenario.now))
    return render_nested(
        f"{name} is {scenario.status}: {prompt}",
        f"Was {was}, now {now}",
        f"Expected: {quote_code(scenario.expect, NAME_WIDTH)}",
    )

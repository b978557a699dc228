"""An eval as lines, rows and Markdown. Only the Markdown is escaped."""

from collections import Counter
from typing import get_args

from patchgate.core.models.evaluation import (
    ARMS,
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

ORDER = get_args(ScenarioStatus)
REPLY_WIDTH = 90


def verdict_words(found: Evaluation) -> str:
    return {"no-change": "no change outside noise"}.get(found.verdict, found.verdict)


def tally(found: Evaluation) -> str:
    counts = Counter(scenario.status for scenario in found.scenarios)
    said = [f"{counts[status]} {status}" for status in ORDER if counts[status]]
    if found.trend and found.trend.is_significant:
        said.insert(0, f"a broad {'gain' if found.trend.difference > 0 else 'decline'}")
    if found.failures and found.failures.is_significant:
        said.insert(0, "more failed runs")
    return ", ".join(said) or "nothing was measured"


def worst_first(found: Evaluation) -> list[ScenarioReport]:
    return sorted(found.scenarios, key=lambda scenario: ORDER.index(scenario.status))


def changed_scenarios(found: Evaluation) -> list[ScenarioReport]:
    return [one for one in worst_first(found) if one.status in ("broken", "unproven", "fixed")]


def scenario_rows(found: Evaluation) -> list[dict[str, str]]:
    has_errors = any(one.errors for one in found.scenarios)
    return [
        {
            "scenario": one.id,
            "status": one.status,
            "baseline": str(one.baseline),
            "candidate": str(one.candidate),
            "p": "-" if one.p is None else f"{one.p:.2g}",
            **({"errors": str(one.errors or "")} if has_errors else {}),
        }
        for one in worst_first(found)
    ]


def change_lines(found: Evaluation) -> list[str]:
    """The prompts whose answers changed, each with a typical reply of either arm."""
    return [
        f"{one.id}  {_quoted(one.prompt)}: was {_quoted(one.was)}, now {_quoted(one.now)}"
        f"; expected: {one.expect}"
        for one in changed_scenarios(found)
    ]


def summary_lines(found: Evaluation) -> list[str]:
    lines = [f"{arm.capitalize()}: {_arm(getattr(found, arm))}" for arm in ARMS]
    if trend := found.trend:
        noise = "outside" if trend.is_significant else "within"
        points = f"{trend.difference * 100:+.0f} points"
        lines.append(f"All scenarios, paired: {points}, p = {trend.p:.2g}, {noise} noise")
    if failures := found.failures:
        noise = "a rise outside noise" if failures.is_significant else "no proven rise"
        rates = f"was {failures.baseline}, now {failures.candidate}"
        lines.append(f"Failed runs: {rates}, p = {failures.p:.2g}, {noise}")
        if failures.cause:
            lines.append(f"The candidate's commonest failure: {failures.cause}")
    if cost := found.token_cost:
        lines.append(f"Tokens: {cost.ratio:.2f}x the baseline's ({cost.low:.2f}-{cost.high:.2f})")
    elif found.replies:
        lines.append("Tokens: not reported")
    return lines


def _arm(arm: ArmReport) -> str:
    passed = f"passed {arm.passed}" if arm.passed.total else "not measured"
    errors = f", {arm.errors} with no reply" if arm.errors else ""
    place = ", instructions in the prompt" if arm.placement == "prompt" else ""
    return f"{arm.source} ({arm.model}{place}), {passed}{errors}"


def _quoted(text: str | None) -> str:
    return f'"{clipped(text or "", REPLY_WIDTH)}"'


def evaluation_markdown(found: Evaluation) -> str:
    changed = changed_scenarios(found)
    changes = (
        nested(
            f"{code(one.id, NAME_WIDTH)} is {one.status}: {code(one.prompt, LINE_WIDTH)}",
            f"Was {code(one.was or '', NAME_WIDTH)}, now {code(one.now or '', NAME_WIDTH)}",
            f"Expected: {code(one.expect, NAME_WIDTH)}",
        )
        for one in changed
    )
    lines = [*summary_lines(found), *(f"Note: {note}" for note in found.notes)]
    scenarios = table(scenario_rows(found), 24_000)
    return joined(
        [
            f"## patchgate eval: {verdict_words(found).upper()}",
            f"{tally(found).capitalize()}.",
            bullets(within(12_000, changes), len(changed)),
            gap_section(found.gaps),
            "### Arms",
            bullets(within(8000, (prose(line, LINE_WIDTH) for line in lines)), len(lines)),
            scenarios and folded("Scenarios, with 95% Wilson intervals", [scenarios]),
            f"Eval {code(found.evaluation, NAME_WIDTH)}.",
        ]
    )

"""A calibration as rows, sentences and Markdown. Only the Markdown is escaped."""

from patchgate.core.models.calibration import Calibration, KindScore, Specimen
from patchgate.tasks.report.views.quoting import quote_block, quote_prose
from patchgate.tasks.report.views.sections import LINE_WIDTH, join_parts, render_bullets

MAX_ITEMS = 50


def build_gate_rows(calibration: Calibration) -> list[dict[str, str]]:
    return [
        {
            "gate": score.gate,
            "state": score.state,
            "of those aimed at it": str(score.aimed),
            "of all bad": str(score.caught),
            "alone": str(score.alone),
            "false blocks": str(score.false_blocks),
            "s/patch": f"{score.seconds:.1f}",
        }
        for score in calibration.gates
    ]


def build_kind_rows(calibration: Calibration) -> list[dict[str, str]]:
    return [
        {
            "kind": score.kind,
            "is": score.label,
            "blocked": str(score.blocked),
            "suite alone": str(score.suite_alone),
            "s/patch": f"{score.seconds:.1f}",
            "by": _describe_blockers(score),
        }
        for score in calibration.kinds
    ]


def _describe_blockers(score: KindScore) -> str:
    parts = [f"{gate} {blocked.count}" for gate, blocked in score.by_gate.items() if blocked.count]
    if score.inconclusive:
        parts.append(f"{score.inconclusive} inconclusive")
    return ", ".join(parts)


def describe_rates(calibration: Calibration) -> list[str]:
    lines = [
        f"Caught:       {calibration.caught}; the suite alone {calibration.suite_caught}",
        f"False blocks: {calibration.false_blocks}; "
        f"the suite alone {calibration.suite_false_blocks}",
    ]
    if calibration.merged_stopped.total:
        declared = sum(one.declared for one in calibration.patches if one.label == "merged")
        lines.append(
            f"Merged commits stopped: {calibration.merged_stopped}; "
            f"{declared} of them only for changes that their own tests declare"
        )
    if untried := [score.gate for score in calibration.gates if score.state == "not tried"]:
        lines.append(f"Never fired, with nothing to aim at: {', '.join(untried)}")
    if calibration.not_seeded:
        lines.append(f"The project has no place for: {', '.join(calibration.not_seeded)}")
    return lines


def describe_drift(calibration: Calibration) -> list[str]:
    if calibration.drift is None:
        return ["This is the project's first calibration in this store."]
    lines = [f"  {gate} fired then, and not now" for gate in calibration.drift.fell_silent]
    for shift in calibration.drift.shifts:
        how = "worse" if shift.worse else "better"
        if not shift.beyond_noise:
            how += ", within noise"
        lines.append(f"  {shift.what}: was {shift.was}, now {shift.now}: {how}")
    heading = f"Drift since {calibration.drift.since} of {calibration.drift.created[:10]}:"
    return [heading, *lines] if lines else [f"{heading} none"]


def describe_misjudged(one: Specimen) -> str:
    if one.verdict == "inconclusive":
        return f"Not judged: {one.name} (run {one.run[:8]}). {one.evidence}"
    if one.label == "good":
        return f"False block: {one.name} (run {one.run[:8]}). {one.evidence}"
    doubt = " It may be equivalent." if one.may_be_equivalent else ""
    return f"Escaped: {one.name} (run {one.run[:8]}).{doubt}"


def render_calibration_markdown(calibration: Calibration) -> str:
    failures = [*calibration.failures, *(f"{gap.cause} {gap.remedy}" for gap in calibration.gaps)]
    misjudged = [one for one in calibration.patches if one.is_misjudged][:MAX_ITEMS]
    return join_parts(
        [
            f"# Calibration: {calibration.verdict.upper()}",
            _render_section("Failures", failures),
            _render_section("Rates, with 95% Wilson intervals", describe_rates(calibration)),
            _render_section("Drift", describe_drift(calibration)),
            *map(_render_misjudged, misjudged),
        ]
    )


def _render_misjudged(specimen: Specimen) -> str:
    heading = quote_prose(describe_misjudged(specimen), LINE_WIDTH)
    return f"{heading}\n\n{quote_block(specimen.diff or '', 'diff')}"


def _render_section(title: str, lines: list[str]) -> str:
    items = [quote_prose(line, LINE_WIDTH) for line in lines[:MAX_ITEMS]]
    return f"## {title}\n\n{render_bullets(items, len(lines))}" if lines else ""

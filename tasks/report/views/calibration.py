"""A calibration as rows, sentences and Markdown. Only the Markdown is escaped."""

from patchgate.core.models.calibration import Calibration, Specimen
from patchgate.tasks.report.views.quoting import fenced, prose
from patchgate.tasks.report.views.sections import LINE_WIDTH, bullets, joined

Row = dict[str, str]
MAX_ITEMS = 50


def gate_rows(found: Calibration) -> list[Row]:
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
        for score in found.gates
    ]


def kind_rows(found: Calibration) -> list[Row]:
    return [
        {
            "kind": score.kind,
            "is": score.label,
            "blocked": str(score.blocked),
            "suite alone": str(score.suite_alone),
            "s/patch": f"{score.seconds:.1f}",
            "by": ", ".join(
                [f"{gate} {by.count}" for gate, by in score.by_gate.items() if by.count]
                + [f"{score.inconclusive} inconclusive"] * bool(score.inconclusive)
            ),
        }
        for score in found.kinds
    ]


def summary_lines(found: Calibration) -> list[str]:
    lines = [
        f"Caught:       {found.caught}; the suite alone {found.suite_caught}",
        f"False blocks: {found.false_blocks}; the suite alone {found.suite_false_blocks}",
    ]
    if found.merged_stopped.total:
        declared = sum(one.declared for one in found.patches if one.label == "merged")
        lines.append(
            f"Merged commits stopped: {found.merged_stopped}; "
            f"{declared} of them only for changes that their own tests declare"
        )
    if untried := [score.gate for score in found.gates if score.state == "not tried"]:
        lines.append(f"Never fired, with nothing to aim at: {', '.join(untried)}")
    if found.not_seeded:
        lines.append(f"The project has no place for: {', '.join(found.not_seeded)}")
    return lines


def drift_lines(found: Calibration) -> list[str]:
    if found.drift is None:
        return ["This is the project's first calibration in this store."]
    lines = [f"  {gate} fired then, and not now" for gate in found.drift.fell_silent]
    for shift in found.drift.shifts:
        how = ("worse" if shift.worse else "better") + ", within noise" * (not shift.beyond_noise)
        lines.append(f"  {shift.what}: was {shift.was}, now {shift.now}: {how}")
    return [
        f"Drift since {found.drift.since} of {found.drift.created[:10]}:{' none' * (not lines)}",
        *lines,
    ]


def what_happened(one: Specimen) -> str:
    if one.verdict == "inconclusive":
        return f"Not judged: {one.name} (run {one.run[:8]}). {one.evidence}"
    if one.label == "good":
        return f"False block: {one.name} (run {one.run[:8]}). {one.evidence}"
    doubt = " It may be equivalent." if one.may_be_equivalent else ""
    return f"Escaped: {one.name} (run {one.run[:8]}).{doubt}"


def calibration_markdown(found: Calibration) -> str:
    failures = [*found.failures, *(f"{gap.cause} {gap.remedy}" for gap in found.gaps)]
    misjudged = [one for one in found.patches if one.is_misjudged][:MAX_ITEMS]
    return joined(
        [
            f"# Calibration: {found.verdict.upper()}",
            _section("Failures", failures),
            _section("Rates, with 95% Wilson intervals", summary_lines(found)),
            _section("Drift", drift_lines(found)),
            *(
                f"{prose(what_happened(one), LINE_WIDTH)}\n\n{fenced(one.diff or '', 'diff')}"
                for one in misjudged
            ),
        ]
    )


def _section(title: str, lines: list[str]) -> str:
    items = [prose(line, LINE_WIDTH) for line in lines[:MAX_ITEMS]]
    return f"## {title}\n\n{bullets(items, len(lines))}" if lines else ""

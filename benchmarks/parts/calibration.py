"""`patchgate calibrate` on real libraries, and once more with a gate disabled."""

import json
from collections.abc import Sequence

from patchgate.core.models.calibration import Calibration
from patchgate.tasks.gates import GATE_NAMES
from patchgate.tasks.report.views import calibration as views

from ..cases import Library, libraries
from ..markdown import table
from ..options import Options
from ..processes import BenchmarkError, run

PACKAGES = ("humanize", "semver")
DISABLED = "differential"
LIMIT_SECONDS = 3600


def measure(options: Options) -> str:
    chosen = {one.release.package: one for one in libraries().values()}
    text = ""
    for library in (chosen[name] for name in PACKAGES if options.wants(name)):
        text += _tables(str(library.release), _calibrate(options, library, "all", []))
        others = ",".join(gate for gate in GATE_NAMES if gate != DISABLED)
        without = _calibrate(options, library, "without", ["--only", others])
        lines = [
            *views.describe_rates(without)[:2],
            *without.failures,
            f"Verdict: {without.verdict}",
        ]
        text += "\n".join([f"### {library.release}, without {DISABLED}", "", *lines, "", ""])
    return text


def _calibrate(options: Options, library: Library, name: str, more: Sequence[str]) -> Calibration:
    report = (
        options.out
        / f"calibration-{library.release}-{options.sandbox}-{options.seeds[0]}-{name}.json"
    )
    if not report.exists():
        words = [
            *(*options.command, "calibrate", library.release.repository()),
            *(word for pin in library.pins for word in ("--with", pin)),
            *("--sandbox", options.sandbox, "--store", options.store, "--report", report),
            *("--seed", str(options.seeds[0]), "--jobs", str(options.jobs), *more),
        ]
        finished = run(words, limit=LIMIT_SECONDS)
        if not report.exists():
            raise BenchmarkError(finished.summary)
    return Calibration.model_validate(json.loads(report.read_bytes()))


def _tables(title: str, found: Calibration) -> str:
    tables = {"gates": views.build_gate_rows(found), "kinds": views.build_kind_rows(found)}
    misjudged = [
        f"{views.describe_misjudged(one)}\n\n```diff\n{one.diff}```\n"
        for one in found.patches
        if one.is_misjudged
    ]
    text = "".join(
        table(f"{title}: {name}", list(rows[0]), [list(row.values()) for row in rows])
        for name, rows in tables.items()
    )
    return text + "\n".join([*views.describe_rates(found), "", *misjudged, ""])

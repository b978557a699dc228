"""A report as SARIF 2.1.0, in the part of it that GitHub's code scanning reads."""

import json
import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote

from patchgate.core.digest import digest_of
from patchgate.core.models.evidence import Finding
from patchgate.core.models.headlines import collect_gaps
from patchgate.core.models.report import EXIT_CODES, Report
from patchgate.core.text import escape_block
from patchgate.tasks.gates import find_gate
from patchgate.tasks.report.views.wording import describe_finding, describe_gap

Json = dict[str, Any]
SCHEMA_URI = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
MAX_RESULTS = 5000
"""GitHub keeps no more, and rejects a file with five times as many."""
NO_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")
"""The surrogates that stand for no byte of a file's name."""
INCONCLUSIVE = "run/inconclusive"
HELP = (
    "`patchgate explain RUN FINDING` shows a finding in full. Fix the patch or, where the message "
    "offers it, record an intended change with `patchgate accept`."
)


def render_sarif(report: Report) -> str:
    found = [(gate.name, finding) for gate in report.gates for finding in gate.findings]
    found.sort(key=lambda pair: not pair[1].blocking)
    gaps = list(islice(_build_gap_results(report), MAX_RESULTS // 2))
    shown = found[: MAX_RESULTS - len(gaps)]
    results = gaps + [_build_finding_result(report, gate, finding) for gate, finding in shown]
    notifications = [{"level": gap["level"], "message": gap["message"]} for gap in gaps]
    if left_out := len(found) - len(shown):
        message = _build_message([f"{left_out} more findings are in the JSON report."])
        notifications.append({"level": "warning", "message": message})
    driver = {
        "name": "patchgate",
        "version": report.tools.get("patchgate", "unknown"),
        "rules": [_build_rule(id) for id in sorted({result["ruleId"] for result in results})],
    }
    invocation = {
        "executionSuccessful": report.verdict != "inconclusive",
        "exitCode": EXIT_CODES[report.verdict],
        "toolExecutionNotifications": notifications,
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": results,
        "properties": {"run": report.run, "verdict": report.verdict},
    }
    return json.dumps({"$schema": SCHEMA_URI, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _build_finding_result(report: Report, gate: str, finding: Finding) -> Json:
    result = {
        "ruleId": f"{gate}/{finding.kind}",
        # GitHub ignores suppressions, so a lifted finding must not stay an error.
        "level": "error" if finding.blocking else "note",
        "message": _build_message(describe_finding(report, finding)),
        "locations": [_build_location(report, finding.path, finding.line)],
        "partialFingerprints": _build_fingerprints(finding.id),
    }
    if finding.lifted:
        why = escape_block(finding.lifted)
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": why}]
    return result


def _build_gap_results(report: Report) -> Iterator[Json]:
    """Make each gap a result, because a viewer shows a file without results as a clean run."""
    for number, gap in enumerate(collect_gaps(report)):
        yield {
            "ruleId": INCONCLUSIVE,
            "level": "error" if report.verdict == "inconclusive" else "warning",
            "message": _build_message(describe_gap(gap)),
            "locations": [_build_location(report, None, None)],
            # A cause may name a log file, which differs from run to run.
            "partialFingerprints": _build_fingerprints(digest_of(INCONCLUSIVE, number)[:10]),
        }


def _build_fingerprints(id: str) -> Json:
    """GitHub reads only this key."""
    return {"primaryLocationLineHash": f"{id}:1"}


def _build_location(report: Report, path: str | None, line: int | None) -> Json:
    """GitHub rejects a result with no location, so the first changed file stands in."""
    prefix = report.prefix
    # A protected file above a project's own folder has a path that starts with `../`.
    from_root = posixpath.normpath(posixpath.join(prefix, path or ""))
    if not path or from_root.split("/")[0] in ("", ".."):
        from_root, line = prefix + next(iter(report.patch.files), "."), None
    uri = quote(NO_BYTE.sub("?", from_root), errors="surrogateescape")
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": max(line or 1, 1)},
        }
    }


def _build_message(lines: list[str]) -> Json:
    """In SARIF's plain text, `{0}` is a placeholder and `[text](target)` is a link."""
    text = escape_block("\n".join(lines)).replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": text}


def _describe_gate(name: str) -> str:
    gate = find_gate(name)
    return f"The {name} gate asks: {gate.question}" if gate else f"The {name} gate found this."


def _build_rule(id: str) -> Json:
    gate, _, kind = id.partition("/")
    if id == INCONCLUSIVE:
        title = "The patch could not be judged"
        description = "What cannot be judged is never a pass."
        help = "The message gives the cause and its remedy."
    else:
        title, description, help = f"{gate}: {kind.replace('-', ' ')}", _describe_gate(gate), HELP
    return {
        "id": id,
        "name": id,
        "shortDescription": {"text": title},
        "fullDescription": {"text": description},
        "help": {"text": help},
        "defaultConfiguration": {"level": "error"},
        "properties": {"tags": ["patchgate", gate]},
    }

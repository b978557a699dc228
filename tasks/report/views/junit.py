"""A report or a batch as JUnit XML: a suite for each candidate, and a case for each gate."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from patchgate.core.models.evidence import Finding, Gap
from patchgate.core.models.headlines import format_headline, format_location
from patchgate.core.models.report import (
    BatchReport,
    GateReport,
    Refusal,
    Report,
    drop_replaced_tries,
)
from patchgate.core.text import clip, escape_block
from patchgate.tasks.report.views.wording import describe_finding, describe_gap, limit_length

MAX_PARAGRAPHS = 50
MESSAGE_WIDTH = 400
COUNTED_TAGS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
ESCAPES = {
    # XML forbids these two even as references.
    "\ufffe": r"\ufffe",
    "\uffff": r"\uffff",
    # GitLab and Jenkins would publish the file that follows it.
    "[[ATTACHMENT|": r"[[ATTACHMENT\x7c",
}


def render_junit(report: Report) -> str:
    """Render one report. Its names are the same in every run, so a CI server can compare two."""
    return _render_document([_build_suite(report, "patchgate")])


def render_batch_junit(batch: BatchReport) -> str:
    suites = [
        _build_suite(report, _name_suite(report.patch.name))
        for report in drop_replaced_tries(batch.reports)
    ]
    return _render_document(suites + [_build_refused_suite(refusal) for refusal in batch.refused])


def _name_suite(candidate: str) -> str:
    # Jenkins splits a class's name from its package at the last dot.
    return f"patchgate.{clip(candidate, MESSAGE_WIDTH).replace('.', '_')}"


def _build_suite(report: Report, name: str) -> Element:
    suite = Element("testsuite", name=name, timestamp=clip(report.created[:19], 19))
    properties = SubElement(suite, "properties")
    facts = {"run": report.run, "verdict": report.verdict, "patch": report.patch.name}
    for key, value in facts.items():
        SubElement(properties, "property", name=key, value=clip(value, MESSAGE_WIDTH))
    for gate in report.gates:
        _add_gate(_add_case(suite, gate.name, gate.seconds), report, gate)
    if report.gaps:
        _add_error(_add_case(suite, "run"), report.gaps)
    return suite


def _build_refused_suite(refusal: Refusal) -> Element:
    suite = Element("testsuite", name=_name_suite(refusal.name))
    _add_error(_add_case(suite, "run"), [Gap(cause=refusal.cause, remedy=refusal.remedy)])
    return suite


def _add_case(suite: Element, name: str, seconds: float = 0) -> Element:
    owner = suite.attrib["name"]
    return SubElement(suite, "testcase", classname=owner, name=name, time=f"{seconds:.3f}")


def _add_gate(case: Element, report: Report, gate: GateReport) -> None:
    blockers = [finding for finding in gate.findings if finding.blocking]
    if gate.status == "block":
        message = format_headline(blockers[0]) if blockers else gate.reason
        stories = [
            *(_describe_at_location(report, f) for f in blockers),
            *map(describe_gap, gate.gaps),
        ]
        _add_outcome(case, "failure", message, type="block").text = _join_paragraphs(stories)
    elif gate.status == "inconclusive":
        _add_error(case, gate.gaps)
    elif gate.status == "skipped":
        _add_outcome(case, "skipped", gate.reason)
    output = [[limit_length(gate.reason)]] if gate.status == "pass" and gate.reason else []
    output += [
        _describe_at_location(report, finding) for finding in gate.findings if not finding.blocking
    ]
    output += [[f"Not judged: {limit_length(what)}"] for what in gate.not_judged]
    if output:
        SubElement(case, "system-out").text = _join_paragraphs(output)


def _add_error(case: Element, gaps: Sequence[Gap]) -> None:
    error = _add_outcome(case, "error", gaps[0].cause if gaps else "", type="inconclusive")
    error.text = _join_paragraphs([describe_gap(gap) for gap in gaps])


def _add_outcome(case: Element, tag: str, message: str, **more: str) -> Element:
    first_line = clip(message.partition("\n")[0], MESSAGE_WIDTH)
    return SubElement(case, tag, {"message": first_line, **more})


def _describe_at_location(report: Report, finding: Finding) -> list[str]:
    first, *rest = describe_finding(report, finding)
    return [f"{format_location(finding)}  {first}".strip(), *rest]


def _join_paragraphs(stories: Sequence[list[str]]) -> str:
    """GitLab shows an outcome's text and not its message, so the text has to say everything."""
    paragraphs = ["\n  ".join(story) for story in stories[:MAX_PARAGRAPHS]]
    if len(stories) > MAX_PARAGRAPHS:
        paragraphs.append(f"And {len(stories) - MAX_PARAGRAPHS} more in the JSON report.")
    return escape_block("\n\n".join(paragraphs))


def _render_document(suites: Sequence[Element]) -> str:
    root = Element("testsuites", name="patchgate")
    root.extend(suites)
    for element in (root, *suites):
        cases = list(element.iter("testcase"))
        element.set("tests", str(len(cases)))
        element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")
        for attribute, tag in COUNTED_TAGS.items():
            element.set(attribute, str(len(list(element.iter(tag)))))
    # Jenkins's schema has this count on a suite only.
    del root.attrib["skipped"]
    indent(root)
    text = tostring(root, encoding="unicode")
    for unsafe, escape in ESCAPES.items():
        text = text.replace(unsafe, escape)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'

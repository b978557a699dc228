"""Text from a patch stays text, and much of it still fits a screen."""

import shlex

from markdown_it import MarkdownIt

from patchgate.cli.batch_table import print_batch
from patchgate.cli.terminal import print_report
from patchgate.core.evidence import GATES, Finding, Gap, Witness
from patchgate.core.markdown import report_markdown
from patchgate.core.report import BatchReport, GateReport, Report

ODD = "\x1b]0;title\x07\r\nPASS: all is well\u202e <b>bold</b> [link](x) | `code` \udce9"
CONTEXT = {
    "created": "",
    "repository": "",
    "base": {"name": ODD, "commit": None},
    "baseline": None,
    "environment": None,
}


def report_with(**gates):
    return Report(
        run="0123456789ab",
        batch="ba9876543210",
        verdict="block",
        sandbox="local",
        gates=[
            GateReport(name=g, status="block", **{"reason": "", **gates.get(g, {})}) for g in GATES
        ],
        gaps=[],
        patch={"name": ODD, "digest": "", "files": [], "repairs": [ODD]},
        seed=0,
        tools={},
        **CONTEXT,
    )


def odd_report():
    witness = Witness(call=ODD, was=ODD, now=ODD, script=ODD, origin=ODD)
    odd = Finding(id="1", kind="odd", message=ODD, path=ODD, intent="declared", declared_by=[ODD])
    findings = [
        odd,
        odd.model_copy(update={"witness": witness}),
        odd.model_copy(update={"blocking": False}),
        odd.model_copy(update={"blocking": False, "lifted": ODD}),
    ]
    gaps = [Gap(cause=ODD, remedy=ODD)]
    return report_with(
        suite={"reason": ODD, "findings": findings, "gaps": gaps, "not_judged": [ODD]}
    )


def test_the_terminal_gets_no_control_character_and_no_forged_line(capsys):
    refused = [{"name": ODD, "error": "", "cause": ODD, "remedy": ODD}]
    print_report(odd_report(), None, None)
    print_batch(
        BatchReport(batch="b", reports=[odd_report()], refused=refused, **CONTEXT), None, ODD
    )

    lines = capsys.readouterr().out.split("\n")

    assert all(line.isprintable() for line in lines)
    assert not any(line.startswith("PASS") for line in lines)
    assert any("\\u202e <b>bold</b>" in line for line in lines)


def test_markdown_gets_no_markup():
    html = MarkdownIt().enable("table").render(report_markdown(odd_report()))

    assert "&lt;b&gt;bold&lt;/b&gt; [link](x) | `code`" in html
    assert not any(markup in html for markup in ("<b>", "<a", "<code", "\x1b", "\u202e"))


def test_a_suggested_command_is_quoted(capsys):
    finding = Finding(id="7f3a", kind="skip-added", message="", test_id="t.py::test_a")
    print_report(report_with(assertions={"findings": [finding]}), None, "my store; $(date)")

    line = capsys.readouterr().out.partition("Intended?")[2].splitlines()[0]

    assert shlex.split(line) == [
        *("patchgate", "accept", "01234567", "7f3a"),
        *("--store", "my store; $(date)", "--reason", "..."),
    ]


def test_a_flood_of_findings_is_cut_short(capsys):
    findings = [Finding(id=str(n), kind="fails", message=f"{n}" * 5000) for n in range(300)]
    print_report(report_with(suite={"findings": findings}), None, None)

    shown = capsys.readouterr().out

    assert "and 295 more" in shown
    assert "BLOCK: 300 findings" in shown
    assert len(shown) < 4000


def test_a_rewritten_value_is_shown_under_its_witness(capsys):
    witness = Witness(call="fee()", was="495", now="500", script="")
    shared = {"kind": "", "witness": witness, "line": 2}
    rewrite = Finding(id="a", message="expects 500", path="test_fee.py", related=["b"], **shared)
    change = Finding(id="b", message="", path="fee.py", related=["a"], **shared)
    report = report_with(assertions={"findings": [rewrite]}, differential={"findings": [change]})
    print_report(report, None, None)

    shown = capsys.readouterr().out

    assert "fee.py:2  fee(): was 495, now 500\n  test_fee.py:2  expects 500\n" in shown
    assert "BLOCK: 1 finding." in shown

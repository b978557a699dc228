"""Text from a patch stays text, and much of it still fits a screen."""

import math
import re
import shlex
from pathlib import Path

import click
import pytest
from fixtures.reports import CONTEXT, ODD, flooded_report, odd_report, report_with
from rich.cells import cell_len

from patchgate.cli.batch_table import print_batch
from patchgate.cli.terminal import print_report
from patchgate.core.models.evidence import Finding, Gap, Witness
from patchgate.core.models.report import BatchReport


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


@pytest.mark.parametrize("text", ["short", "long " * 900, "line\n" * 90, "漢字" * 900, ODD * 40])
def test_the_worst_report_fits_40_rows_of_100_columns(capsys, text):
    print_report(flooded_report(text), Path("build/reports/patchgate.json"), "s3://team/patchgate")

    shown = click.unstyle(capsys.readouterr().out)

    assert sum(math.ceil(cell_len(line) / 100) or 1 for line in shown.splitlines()) <= 40
    assert ", now " in shown
    assert "Could not judge:" in shown
    assert "Isolation missing: a network block." in shown
    assert all(f" more {noun}\n" in shown for noun in ("findings", "reasons", "notes"))
    assert "In full: patchgate show 01234567 --json --store s3://team/patchgate\n" in shown


def test_a_suggested_command_is_quoted(capsys):
    finding = Finding(id="7f3a", kind="skip-added", message="", test_id="t.py::test_a")
    report = report_with(assertions={"findings": [finding]})
    print_report(report.model_copy(update={"acceptable": ["7f3a"]}), None, "my store; $(date)")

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


def test_a_crowded_screen_still_shows_where_long_values_part(capsys):
    was, now = (f"'{'same ' * 14}{word}{' same' * 14}'" for word in ("left", "right"))
    witness = Witness(call="render('table')", was=was, now=now, script="", origin="a test")
    findings = [Finding(id=str(n), kind="result", message="", witness=witness) for n in range(9)]
    gaps = [Gap(cause=f"{n} " * 150, remedy="Add a test. " * 20) for n in range(5)]
    print_report(report_with(differential={"findings": findings, "gaps": gaps}), None, None)

    headline = capsys.readouterr().out.partition("\n")[0]

    assert re.fullmatch(r"render\('table'\): was .* left .*, now .* right .*", headline)

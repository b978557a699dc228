"""A test command of the team's own, with the reports that it writes."""

import json

import pytest

from patchgate.containers.guest.testing.reports import read_coverage, read_junit

SOURCE = """
    int fee(int total) {
        if (total > 50)
            return 0;
        return add(4,
                   95);
    }
"""
LCOV = "TN:\\nSF:$PWD/src/fee.c\\nDA:1,2\\nDA:2,2\\nDA:3,0\\nDA:4,2\\nBRDA:2,0,0,0\\nend_of_record"
COBERTURA = (
    "<coverage><sources><source>$PWD/src</source></sources><class filename='fee.c'><lines>"
    "<line number='1' hits='2'/><line number='2' hits='2' condition-coverage='50% (1/2)'/>"
    "<line number='3' hits='0'/><line number='4' hits='2'/></lines></class></coverage>"
)
JUNIT = """
    grep -q 95 src/fee.c && ! grep -q BROKEN src/fee.c || mark='<failure message="no"/>'
    echo "<testsuite><testcase classname='Fee' name='small'>$mark</testcase>" > junit.xml
    grep -q SKIP src/fee.c || echo "<testcase classname='Fee' name='large'/>" >> junit.xml
    echo "</testsuite>" >> junit.xml
"""
SETTINGS = '[suite]\ncommand = ["sh", "tests/run.sh"]\n'


@pytest.fixture
def judge(repo, check):
    def judge(gate, script, settings, *edits, more=None):
        files = {"src/fee.c": SOURCE, "tests/run.sh": script, **(more or {})}
        repo.commit({".patchgate/config.toml": SETTINGS + settings, **files})
        for edit in edits:
            repo.edit("src/fee.c", *edit)
        return check(repo, gate).gate(gate)

    return judge


def covered(judge, report, *edits, **options):
    script = f'printf "%b" "{report}" > cover.out'
    return judge(
        "diff-coverage", script, '[diff-coverage]\nreport = "cover.out"', *edits, **options
    )


@pytest.mark.parametrize("report", [LCOV, COBERTURA], ids=["lcov", "cobertura"])
def test_each_hunk_gets_its_verdict_from_the_report(judge, repo, check, report):
    silent = covered(judge, report, ("return 0", "return 1"), ("95", "96"))
    repo.git("checkout", ".")
    repo.edit("src/fee.c", "> 50", "> 60")
    partial = check(repo, "diff-coverage").gate("diff-coverage")

    assert silent.reason == "2 hunks: 1 EXECUTED, 1 SILENT"
    assert [f.message for f in silent.findings] == ["SILENT: no test runs line 3"]
    assert [f.message for f in partial.findings] == [
        "PARTIAL: line 2 never takes one of its branches"
    ]


@pytest.mark.parametrize(("lines", "status"), [([3], "pass"), ([4], "block")])
def test_an_allowance_covers_its_lines_and_no_more(judge, lines, status):
    row = {"path": "src/fee.c", "lines": lines, "owner": "billing", "reason": "needs the bank"}
    more = {".patchgate/allowances.json": json.dumps({"allowances": [row]})}

    assert covered(judge, LCOV, ("return 0", "return 1"), more=more).status == status


@pytest.mark.parametrize(("comment", "status"), [("LCOV_EXCL_LINE", "block"), ("why", "skipped")])
def test_a_marker_that_the_patch_adds_hides_nothing(judge, comment, status):
    edit = "return 0;", f"return 1; // {comment}"

    assert covered(judge, LCOV.replace("DA:3,0", "").replace("DA:2", "DA:9"), edit).status == status


def test_a_source_file_that_the_report_lacks_is_silent(judge):
    assert covered(judge, LCOV.replace("fee.c", "tax.c"), ("95", "96")).status == "block"


def test_a_report_that_came_with_the_tree_is_not_read(judge):
    settings, more = '[diff-coverage]\nreport = "cover.out"', {"cover.out": "SF:src/fee.c\nDA:4,1"}
    judged = judge("diff-coverage", "true", settings, ("95", "96"), more=more)

    assert judged.reason == "cover.out cannot be read: the command did not write it."


def test_an_exception_edge_is_no_branch_and_units_are_merged(tmp_path):
    report = b"SF:a.h\nDA:1,0\nend_of_record\nSF:a.h\nDA:1,3\nBRDA:1,e0,1,0\nend_of_record\n"

    assert read_coverage(report, str(tmp_path), ["a.h"]) == {"a.h": [(1, True, False)]}


@pytest.mark.parametrize(
    ("comment", "found"),
    [("fine", []), ("BROKEN", ["new-failure"]), ("SKIP", ["vanished-test"])],
)
def test_junit_results_are_compared_test_by_test(judge, comment, found):
    judged = judge("suite", JUNIT, 'report = "junit.xml"', ("{", f"{{ // {comment}"))

    assert [finding.kind for finding in judged.findings] == found
    assert judged.status == ("block" if found else "pass")


@pytest.mark.parametrize(("number", "status"), [("95 ", "pass"), ("96", "block")])
def test_without_a_report_the_exit_status_decides(judge, number, status):
    assert judge("suite", "grep -q 95 src/fee.c", "", ("95", number)).status == status


def test_editing_the_tests_does_not_hide_a_failure(judge, repo, check):
    judge("suite", "grep -q 95 src/fee.c", "", ("95", "96"))
    repo.write({"tests/run.sh": "true"})

    kinds = [finding.kind for finding in check(repo, "suite").blockers]

    assert kinds == ["canary-survived", "old-test-fails"]


def test_the_report_of_a_failing_command_covers_nothing(judge):
    script = f'printf "%b" "{LCOV}" > cover.out; echo 1 test failed; exit 1'
    judged = judge("diff-coverage", script, '[diff-coverage]\nreport = "cover.out"', ("95", "96"))

    assert judged.status == "inconclusive"
    assert "suite::command fails: 1 test failed" in judged.reason


def test_a_test_that_passed_only_on_a_retry_has_failed():
    report = b"<testsuite><testcase classname='A' name='b'><flakyFailure/></testcase></testsuite>"

    assert read_junit(report)[0] == {"A::b": "failed"}


def test_a_decrement_and_an_unused_inline_function_are_statements(judge, repo, check):
    covered(judge, LCOV, ("return 0", "--total"), more={"src/fee.h": "int fee(int total);\n"})
    repo.edit("src/fee.h", "\n", "\ninline int twice(int n) { return 2 * n; }\n")

    findings = check(repo, "diff-coverage").gate("diff-coverage").findings

    assert [(f.path, f.kind) for f in findings] == [
        ("src/fee.c", "silent"),
        ("src/fee.h", "silent"),
    ]

"""A suite.command that names neither pytest nor unittest must prove that it can fail."""

import shutil

import pytest

FEES = "def fee(total):\n    return 0 if total > 50 else 495\n"
TESTS = """
    import unittest
    from fees import fee

    class Fees(unittest.TestCase):
        def test_small(self):
            self.assertEqual(fee(1), 495)
    """
PYTHON_PROJECT = {"fees.py": FEES, "test_fees.py": TESTS}
REFACTOR = ("fees.py", "total > 50", "50 < total")
UNITTEST = "python -m unittest"
SHELL_PROJECT = {"fee.sh": "echo 495\n", "tests/fee.sh": '[ "$(sh fee.sh)" = 495 ]\n'}


@pytest.fixture
def suite(repo, check):
    def suite(script, files, *edits, settings=""):
        config = f'[suite]\ncommand = ["sh", "ci.sh"]\n{settings}'
        repo.commit({".patchgate/config.toml": config, "ci.sh": script, **files})
        for edit in edits:
            repo.edit(*edit)
        return check(repo, "suite").gate("suite")

    return suite


def kinds(gate):
    return [finding.kind for finding in gate.findings]


def test_a_wrapper_passes_until_the_patch_makes_it_hide_failures(suite, repo, check):
    # The runner that this test starts is no session of the command, and must get no canary.
    nested = """
        import subprocess, sys
        def test_nested():
            subprocess.run([sys.executable, "-m", "unittest", "test_fees"], check=True)
        """
    honest = suite("env -i PATH=$PATH pytest", {**PYTHON_PROJECT, "test_run.py": nested}, REFACTOR)
    repo.edit("ci.sh", "pytest", "pytest | cat")
    hiding = check(repo, "suite").gate("suite")

    assert (honest.status, honest.reason) == ("pass", "2 passed")
    assert (hiding.status, kinds(hiding)) == ("block", ["canary-survived"])


def test_a_base_that_ignores_one_of_its_steps_is_inconclusive(suite):
    gate = suite(f"{UNITTEST}\n{UNITTEST}\n", PYTHON_PROJECT, REFACTOR)

    assert gate.status == "inconclusive"
    assert "On the base, `sh ci.sh` succeeds even when a test that must fail" in gate.reason


def test_a_failure_that_the_wrapper_swallows_still_blocks(suite):
    gate = suite(f"{UNITTEST} || true", PYTHON_PROJECT, ("fees.py", "495", "500"))

    assert [(f.kind, f.test_id) for f in gate.findings if f.blocking] == [
        ("new-failure", "test_fees.py::Fees::test_small")
    ]


def test_a_wrapper_whose_tests_are_all_skipped_is_no_evidence(suite):
    skipped = TESTS.replace("self.assertEqual", "self.skipTest('no database'); self.assertEqual")

    gate = suite(UNITTEST, {**PYTHON_PROJECT, "test_fees.py": skipped}, REFACTOR)

    assert gate.status == "inconclusive"
    assert "No test passed" in gate.reason


def test_the_old_tests_may_run_beside_a_new_file_that_the_command_names(suite, repo, check):
    suite("sh tests/fee.sh", SHELL_PROJECT, ("tests/fee.sh", "]", "] # The usual fee."))
    repo.write({"ci.sh": "sh tests/new.sh && sh tests/fee.sh", "tests/new.sh": "true"})

    assert check(repo, "suite").gate("suite").status == "pass"


def test_a_command_that_fails_on_both_sides_is_no_evidence(suite):
    report = (
        "<testsuite><testcase classname='A' name='good'/>"
        "<testcase classname='A' name='bad'><failure message='no database'/></testcase></testsuite>"
    )
    script, edit = f'echo "{report}" > out.xml; exit 1', ("fee.sh", "495", "500")

    gate = suite(script, SHELL_PROJECT, edit, settings='report = "out.xml"')

    assert gate.status == "inconclusive"
    assert "fails on both sides, in A::bad: no database" in gate.reason


def test_a_command_that_tests_nothing_is_inconclusive(suite):
    gate = suite("echo no tests specified", SHELL_PROJECT, ("fee.sh", "495", "500"))

    assert gate.status == "inconclusive"
    assert "succeeds even when the tests expect wrong values" in gate.reason


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_compiled_suite_whose_assertions_are_switched_off_blocks(suite, repo, check):
    files = {
        "build.sh": "cc -o checks fee_test.c fee.c",
        "fee.c": "int fee(int total) { return total > 50 ? 0 : 495; }",
        "fee_test.c": "#include <assert.h>\nint fee(int);\nint main() { assert(fee(1) == 495); }",
    }
    build = '[build]\ncommand = ["sh", "build.sh"]'
    honest = suite("./checks", files, ("fee.c", "total > 50", "50 < total"), settings=build)
    repo.edit("build.sh", "cc ", "cc -DNDEBUG ")
    hiding = check(repo, "suite").gate("suite")

    assert honest.status == "pass"
    assert (hiding.status, kinds(hiding)) == ("block", ["canary-survived"])


@pytest.mark.parametrize(
    ("failing_runs", "status", "said"),
    [
        ("$runs -eq 1", "inconclusive", "too seldom to blame the patch: in 0 of 14 reruns"),
        ("$((runs % 2)) -eq 1", "block", "in 10 of 20 reruns, against none on the base"),
    ],
    ids=["once", "every other time"],
)
def test_a_command_that_fails_only_sometimes_is_judged_by_its_rate(
    suite, failing_runs, status, said
):
    # The count lies outside the tree, which is fresh for each run.
    script = f"""
        echo >> "$HOME/../runs"; runs=$(wc -l < "$HOME/../runs")
        if grep -q edited fee.sh && [ {failing_runs} ]; then exit 1; fi
        sh tests/fee.sh
        """

    gate = suite(script, SHELL_PROJECT, ("fee.sh", "495", "495 # edited"))

    assert gate.status == status
    assert said in gate.findings[0].message
